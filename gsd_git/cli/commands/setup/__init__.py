"""Setting up and extending."""
