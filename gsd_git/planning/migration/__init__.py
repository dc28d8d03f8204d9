"""Turning `.planning/` into `.gsd/`."""
