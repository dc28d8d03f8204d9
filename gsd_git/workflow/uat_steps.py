"""What a person should try in a phase, from what its files already say. No agent is used."""

import re
from collections.abc import Iterator, Mapping

from gsd_git.checks.must_haves import truths_in
from gsd_git.model import Phase, Progress
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.summaries import gist, goal_in
from gsd_git.planning.uat_file import UatStep
from gsd_git.planning.verdicts.report import Report, labelled_as_written, text_of
from gsd_git.planning.verdicts.uat import unquoted
from gsd_git.planning.verdicts.verification import NO_STEPS
from gsd_git.wording import from_markdown, one_line

_MOST_STEPS = 50


def steps_to_try(
    layout: Layout, files: Files, paths: Mapping[str, str], phase: Phase
) -> list[UatStep]:
    """From the first source that has any. Those that were written for a person come first."""
    brief = layout.phase_brief(files, phase)
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    listed = Report.at(files, paths["verification"]).listed("acceptance", whole=True)
    truths = (truths_in(read_text(files, plan.source) or "", plan.path) for plan in done)
    gists = (gist(read_text(files, plan.summary_path) or "") for plan in done)
    built = (
        plan.title if len(text.split()) < 3 else text
        for plan, text in zip(done, gists, strict=True)
    )
    sources = (
        map(_from_entry, listed),
        _from_script(Report.at(files, paths["uat"])) if "uat" in paths else (),
        map(UatStep, _criteria(brief)),
        (UatStep(truth) for each in truths for truth in each),
        (UatStep(text) for text in built if text),
    )
    found = next((steps for steps in map(list, sources) if steps), None)
    return (found or [UatStep(goal_in(brief) or f"{phase.name} works")])[:_MOST_STEPS]


def checks_left(files: Files, paths: Mapping[str, str], phase: Phase) -> list[UatStep]:
    """Those that the verifier has left to a person."""
    report = Report.at(files, paths["verification"])
    # What is open has only the first line of each.
    short, whole = (report.listed("human_verification", whole=each) for each in (False, True))
    known = [(text_of(one), _from_entry(other)) for one, other in zip(short, whole, strict=False)]
    for heading in report.document.headings:
        lines = [report.document.lines[number] for number in heading.body]
        details = (labelled_as_written(lines, label) for label in ("test", "expected"))
        name = re.sub(r"^\d+[.:] *", "", heading.text)
        known.append((one_line(heading.text), UatStep(name, " ".join(details).strip())))
    texts = dict.fromkeys(item.text for item in phase.open if item.kind == "human-check")
    steps = []
    texts.pop(NO_STEPS, None)
    for text in texts:
        steps += [step for name, step in known if name == text] or [UatStep(text)]
    return steps


def _from_entry(entry: dict[str, str]) -> UatStep:
    return UatStep(
        unquoted(entry.get("test") or text_of(entry)), unquoted(entry.get("expected", ""))
    )


def _from_script(script: Report) -> Iterator[UatStep]:
    """A slice's UAT has a heading for each case, or else is one numbered list."""
    document = script.document
    if "placeholder" in script.title.lower():
        return
    cases = [heading for heading in document.headings if heading.level == 3]
    for heading in cases:
        text = " ".join(document.lines[number] for number in heading.body).replace("**", "")
        yield UatStep(re.sub(r"^\d+[.:] *", "", heading.text), text.strip())
    if not cases:
        items = re.split(r"(?m)^\d+\. +", document.text())[1:]
        yield from (UatStep(item.partition("\n#")[0].replace("**", "").strip()) for item in items)


def _criteria(brief: str) -> list[str]:
    after = re.split(r"(?im)^[#* _-]*success criteria.*\n", brief)[1:]
    block = re.split(r"\n(?:\*\*|#|[A-Z][\w ]{0,30}:)", "\n" + "".join(after[:1]))[0]
    items = re.split(r"(?m)^ {0,4}(?:\d+[.)]|[-*+]) +(?:\[[ xX]\] +)?", block)[1:]
    return [from_markdown(" ".join(item.partition("\n\n")[0].split())) for item in items]
