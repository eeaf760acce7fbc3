"""The weekly mail to each user whose jobs waste much, and the admin's summary. See docs/digest.md."""
