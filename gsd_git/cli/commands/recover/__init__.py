"""Stopping, resuming, undoing and tidying up."""
