"""Answers in the terminal: what a name means (`lookup`), what is known of it (`facts`), and its layout (`tables`)."""
