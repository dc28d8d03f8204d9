"""The public API for plugins. Everything else in the package may change."""

from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.errors import GsdError
from gsd_git.hookspecs import hookimpl
from gsd_git.model import Candidate, Event, Plan

__all__ = ["Candidate", "Event", "GsdError", "Launch", "Plan", "Report", "Runtime", "hookimpl"]
