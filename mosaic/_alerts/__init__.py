"""Messages when problems begin and end, sent through Apprise. See docs/monitoring.md."""

from mosaic._alerts.send import send_alerts, send_tests, unusable_addresses

__all__ = ["send_alerts", "send_tests", "unusable_addresses"]
