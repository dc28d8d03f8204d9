"""Merging planning files by what they mean."""
