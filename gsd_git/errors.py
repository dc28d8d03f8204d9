"""Expected failures. Each has a cause, an exit code and usually a next step."""


class GsdError(Exception):
    """A refusal, or a failure that is not the fault of the input."""

    exit_code = 1

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InputError(GsdError):
    """Bad usage or bad input, found before anything changed."""

    exit_code = 2


class Interrupted(GsdError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted", "Work is kept. `git gsd status` says how to go on.")
