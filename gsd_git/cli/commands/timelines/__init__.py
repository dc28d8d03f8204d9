"""Many timelines and repositories."""
