"""The rules that hold inside a plan worktree and on every commit."""
