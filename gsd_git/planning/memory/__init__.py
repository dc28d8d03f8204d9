"""Decisions, knowledge, overrides and captures."""
