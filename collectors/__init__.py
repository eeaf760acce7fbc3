"""The collectors that come with mosaic, a subpackage for each scheduler."""
