"""What a command's own words say of how much it runs. Some runners stop without saying so."""

from gsd_git.patterns import regex

_TEST_COMMAND = regex(
    r"\b(?:pytest|unittest|jest|vitest|mocha|gradlew?|mvnw?|phpunit|rspec|gotestsum)(?![\w./-])"
    r"| --test(?!\S)|\b(?:go|cargo|npm|pnpm|yarn|bun|make|just|run|dotnet|manage\.py) test\b"
)
_STOP_OPTION = regex(r" --?(?:fail-?fast|bail|stop-on-(?:failure|error|defect))(?!=0|=f|\w)")
_SHORT_STOP_OPTION = regex(r" -[bcvq]{0,3}f[bcvq]{0,3}(?!\S)")


def stops_at_a_failure(command: str) -> bool:
    if _STOP_OPTION.search(command):
        return bool(_TEST_COMMAND.search(command))
    return bool(_SHORT_STOP_OPTION.search(command.partition("-m unittest")[2]))


def runs_needed(command: str) -> int:
    """In `a && b`, a failure of `a` hides `b`. So each step from the first tests on must show."""
    steps = command.split("&&")
    first = next((i for i, step in enumerate(steps) if _TEST_COMMAND.search(step)), len(steps))
    return sum(not step.lstrip(" (").startswith("cd ") for step in steps[first:])
