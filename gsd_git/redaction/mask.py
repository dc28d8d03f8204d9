"""Writing over the secrets in a log, while programs go on adding to it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gsd_git.redaction import MARK, hidden
from gsd_git.redaction.known import known_secrets

_PIECE = 4 << 20
# Pieces overlap by more than the length of a key, so that each secret is whole in one of them.
_OVERLAP = 16 << 10


def pieces(file: BinaryIO) -> Iterator[bytes]:
    piece = b""
    while more := file.read(_PIECE):
        piece = piece[-_OVERLAP:] + more
        yield piece


class Mask:
    """Nothing moves, so a writer is not disturbed, and a reader's place stays right."""

    def __init__(self, log: Path, start: int = 0) -> None:
        self._log = log
        self._done = start

    def advance(self) -> bool:
        """Through one more piece. False if nothing has been added."""
        if self._log.stat().st_size <= self._done:
            return False
        with self._log.open("r+b") as file:
            start = file.seek(max(0, self._done - _OVERLAP))
            piece = masked = file.read(_PIECE)
            found = {spelt for _, spelt in (*hidden().found_in(piece), *known_secrets(piece))}
            for spelt in sorted(found, key=len, reverse=True):
                masked = masked.replace(spelt, MARK.encode().ljust(len(spelt), b"*"))
            if found:
                os.pwrite(file.fileno(), masked, start)
        self._done = start + len(piece)
        return True

    def finish(self) -> None:
        """Up to its present end. A server that setup has started may write for ever."""
        end = self._log.stat().st_size
        while self._done < end and self.advance():
            pass
