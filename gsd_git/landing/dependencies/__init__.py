"""Merging two sides' changes to dependencies: manifests by key, and lock files by their tool."""
