"""Settings, layered: defaults, the project's files, then the person's `git config gsd.*`."""

from gsd_git.config.layers import PERSONAL, Layer, known_key, load_config, resolve
from gsd_git.config.readers import read_boolean
from gsd_git.config.settings import KEYS, Config

__all__ = [
    "KEYS",
    "PERSONAL",
    "Config",
    "Layer",
    "known_key",
    "load_config",
    "read_boolean",
    "resolve",
]
