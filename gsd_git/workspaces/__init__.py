"""Workspaces: several repositories side by side, under one WORKSPACE.md."""
