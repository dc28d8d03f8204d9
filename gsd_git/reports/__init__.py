"""Where a project stands and what has happened in it."""
