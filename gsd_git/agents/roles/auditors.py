"""The roles that audit a phase's code. Each audit records how many plans it has seen."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, BUILDER, Output, Role
from gsd_git.model import SHELL, Phase
from gsd_git.patterns import regex
from gsd_git.planning.files import read_text
from gsd_git.planning.reviews import staled
from gsd_git.planning.verdicts.kinds import AUDITS, PLANS_AUDITED

_TESTS = (
    "test/*", "*/test/*", "tests/*", "*/tests/*", "spec/*", "*/spec/*",
    "__tests__/*", "*/__tests__/*",
    "test_*", "*/test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*conftest.py",
)  # fmt: skip
_ACCEPTED = regex(r"(?im)^[-* ]*status[*: ]+(?:accepted|waived)")


class Auditor(Role):
    def problems(self, output: Output) -> Iterator[str]:
        """To give no verdict is a fault only where the phase waits for one."""
        output.report.front.require_closed()
        is_required = self._is_required(output)
        for item in output.phase.open if output.phase else ():
            is_own = item.path == output.unit.output and item.kind == "verdict"
            if is_own and (item.is_blocking or is_required):
                yield f"{item.path}: {item.text}. Give it the frontmatter that was asked for."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        done = output.phase.counts[0] if output.phase else 0
        return output.with_values({PLANS_AUDITED: str(done), **self._dates(now)})

    def turn(self, phase: Phase | None) -> str:
        return str(phase.counts[0]) if phase else ""

    def _is_required(self, output: Output) -> bool:
        return any(each.role == self.name and each.is_on(output.config) for each in AUDITS.values())

    def _dates(self, now: datetime) -> dict[str, str]:
        return {}


class CodeReviewer(Auditor):
    """Its findings are newer than any report of fixes that is there already."""

    def problems(self, output: Output) -> Iterator[str]:
        yield from super().problems(output)
        before = read_text(output.files_before or output.files, output.unit.output) or ""
        if len(_ACCEPTED.findall(output.text)) > len(_ACCEPTED.findall(before)):
            yield "It marks a finding as accepted, which only the person may do."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        # Ids start again with each review.
        fixes = output.unit.output.removesuffix(".md") + "-FIX.md"
        return super().on_landing(output, now) | staled(output.files, [fixes])

    def found(self, output: Output) -> list[str]:
        """What is open only counts the warnings."""
        return [*super().found(output), *output.report.points("warnings?")]

    def _dates(self, now: datetime) -> dict[str, str]:
        return {"reviewed": str(now.date())}  # The hours that agents write are guesses.


CODE_REVIEWER = CodeReviewer(
    "code-reviewer",
    "{code_review}",
    (*ABOUT_PHASE, "{code_review}", "{codebase}/CONVENTIONS.md"),
    tiers=BUILDER,
)
SECURITY_AUDITOR = Auditor(
    "security-auditor", "{security}", (*ABOUT_PHASE, "{security}"), tiers=BUILDER
)
NYQUIST_AUDITOR = Auditor(
    "nyquist-auditor",
    "{validation}",
    (*ABOUT_PHASE, "{validation}", "{codebase}/TESTING.md"),
    (SHELL,),
    writes=_TESTS,
    tiers=BUILDER,
)
