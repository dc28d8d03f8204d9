"""The files that belong to the orchestrator, in both layouts and every workstream."""

from gsd_git.globs import literal

_MEMORY = ("DECISIONS.md", "KNOWLEDGE.md", "OVERRIDES.md", "CAPTURES.md", "QUEUE-ORDER.json")
_COMMON = ("STATE.md", "REQUIREMENTS.md", "team-config.json", *_MEMORY)
# They say what later work is asked to do, how it is judged, and whether it has been done.
_INSTRUCTIONS = ("prompts/*", "workflows/*", "jobs/*", "*/jobs/*")
_VERDICTS = ("*VERIFICATION.md", "*PLAN-REVIEW.md", "*PARKED.md", "*ROADMAP.md")
# A plan that fixes what these found must not be the one to say that it is fixed.
_FINDINGS = ("*[0-9]-REVIEW.md", "*[0-9]-REVIEW-FIX.md", "*[0-9]-SECURITY.md", "*[0-9]-UAT.md")
_IN_PLANNING = (
    *(
        f"{depth}{n}"
        for n in (*_COMMON, "config.json", "active-workstream")
        for depth in ("", "*/")
    ),
    *("*-REQUIREMENTS.md", "*MILESTONE-AUDIT.md", *_INSTRUCTIONS, *_VERDICTS, *_FINDINGS),
    *(f"*/{form}.md" for k in ("PLAN", "SUMMARY") for form in (k, f"*-{k}", f"{k}-[0-9]*")),
)
_IN_GSD = (
    *(*_COMMON, *_INSTRUCTIONS, *_VERDICTS, *_FINDINGS, "PREFERENCES.md", "gsd.db*"),
    *(f"*{kind}.md" for kind in ("PLAN", "SUMMARY", "UAT", "VALIDATION", "ASSESSMENT")),
)


def owned_patterns(project_dir: str) -> list[str]:
    """Globs, where `*` also matches `/`. They cover the top project as well as this one."""
    tops = dict.fromkeys(("", literal(project_dir) + "/" if project_dir else ""))
    names = [*(f".planning/{n}" for n in _IN_PLANNING), *(f".gsd/{n}" for n in _IN_GSD)]
    return ["WORKSPACE.md", *(top + name for top in tops for name in names)]
