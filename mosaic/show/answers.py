"""What `mosaic show --json` prints. The records are those of `mosaic.report`."""

from mosaic.report._answers import Answer, Batch, Device, Grid, JobFacts, JobLine, NodeFacts, Overview, Share, UserFacts

__all__ = ["Answer", "Batch", "Device", "Grid", "JobFacts", "JobLine", "NodeFacts", "Overview", "Share", "UserFacts"]
