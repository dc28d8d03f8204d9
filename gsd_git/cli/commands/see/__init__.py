"""Seeing where things stand."""
