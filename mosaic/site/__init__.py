"""From a cluster to the files of the two sites."""
