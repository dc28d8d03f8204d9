"""Changing course."""
