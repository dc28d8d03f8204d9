"""The `.planning/` layout."""
