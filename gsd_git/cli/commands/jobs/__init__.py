"""Single jobs."""
