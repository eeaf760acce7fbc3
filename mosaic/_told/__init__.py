"""What each user was told and when, and how their jobs have done since. See docs/digest.md."""
