"""What `doctor` has found."""

from gsd_git.reports.doctor import Finding


def finding_text(finding: Finding, fixer: str = "`git gsd doctor --fix`") -> str:
    text = f"{finding.area}: {finding.problem}"
    remedy = f"{fixer} will {finding.remedy}" if finding.fix else finding.remedy
    return f"{text}\n  {remedy}" if remedy else text


def finding_json(finding: Finding) -> dict[str, object]:
    return {
        "area": finding.area,
        "problem": finding.problem,
        "remedy": finding.remedy,
        "fixable": finding.fix is not None,
    }
