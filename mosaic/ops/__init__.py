"""Setting up, probing and looking after an installation."""
