"""Judging finished work, merging it, and moving the target."""
