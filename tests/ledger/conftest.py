from tests.ops.site import site

__all__ = ["site"]
