"""The one result of a render, which the site, the terminal and the metrics all read."""

from mosaic.report._report import Report

__all__ = ["Report"]
