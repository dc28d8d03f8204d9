"""The forms in which we and upstream write a field's value. Any other is a person's words."""

import re

from gsd_git.patterns import regex

_DATE = r"\W*\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?"
# Nothing but numbers, ids, signs and stock words.
_STOCK = regex(
    r"(?i)(?>[\W_]|(?:[a-z]{1,20}-)?[a-z]{0,2}\d\w*+|(?:"
    r"not[ _]started|nothing has run yet|waiting for (?:its audits|verification by a person)"
    r"|in[ _](?:progress|current phase)|ready(?:[ _](?:to|for))?|out of scope|awaiting next"
    r"|context (?:gathered|exhaustion at)|ui-spec approved|defining requirements|roadmap created"
    r"|none|n/a|tbd|unknown|all|of|and|phases?|plans?|milestones?|pr|md|min|hours?|[hms]"
    r"|plann(?:ed|ing)|discuss(?:ing)?|execut(?:e|ed|ing|ion)|verif(?:ied|ying|ication)|gaps|found"
    r"|started|completed?|done|shipped|archived|active|validated|deferred(?= \W \d)"
    r"|improving|stable|degrading)(?![^\W_]))*+"
)
_NAMED = r"(?:phase )?[^\s\d]*\d\S*(?: [—–-] .+| of \d+ \(.*\)| \(.*\))"
# By label, those that go on with a name or an account of the work.
_OF_STATE = {
    r"(current )?phase name": r".*",
    r"(current )?phase": rf"[a-z-]+|{_NAMED}(?: [—–-] (?:in progress|executing|complete))?",
    r"current focus": rf"(?=phase ){_NAMED}",
    r"active (milestone|slice|task)": r"[MST]\d\S*(?:(?::| [—–-]) .*)?",
    r"last (activity|session|updated|date)": rf"{_DATE}(?: [—–-] .*)?",
    r"stopped at|last activity desc(ription)?|last completed.*": (
        r"(?:completed|undid) (?:phase |plan |quick task )?[^\s\d]*\d.*"
        r"|(?:phase|plan) \S+ complete.*|[MST]\d\S*: .*"
    ),
    r"resume file": r"\S+\.\w+`?",
    r"state head": r"[\da-f]+",
    r"next action": (
        r"execute T\d+: .* in slice S\d+\.|plan (?:milestone|slice) \S+(?: \(.*\)\.)?"
        r"|validate milestone \S+ before completion\.|discuss draft context for milestone \S+"
        r"|all (?:slices complete|tasks done) in \S+ write \w+ summary(?: and complete slice)?\."
        r"|slice \S+ has no (?:DB )?tasks\. plan slice tasks before execution\."
    ),
}
_OF_AN_INBOX = regex(
    r"(?i)active|pending|triaged|resolved|quick-task|inject|replan|defer|note|stop|backtrack"
    r"|(?>[MS]?\d[\w.:+/-]*+ ?|[A-Z]+-(?=\d))*+"
)
# What a wave changes in a line of progress, whatever else that says.
MEASURE = regex(r"([█░▰▱▓■□]+|\b\d{1,3}%|\b\d{1,9}(?:/| of )\d{1,9}(?= p))")
FOOTER = regex(
    rf"(?i)([*_]{{0,2}}(?:roadmap )?(?:last )?updated[*:]* ?)({_DATE}(?: [\d:]+)?(?:\W*| after .*)$"
    # Upstream's own is in italics, and may say anything after its date.
    rf"|(?<=^[*_]last updated: ){_DATE}.*|(?<=^[*_]updated: ){_DATE}.*[*_]\s*$)"
)


def is_tracking_in_state(label: str, value: str) -> bool:
    forms = (form for name, form in _OF_STATE.items() if re.fullmatch(name, label))
    value = value.strip(" \"'*|")
    return bool(_STOCK.fullmatch(value)) or any(re.fullmatch(each, value, re.I) for each in forms)


def is_tracking_in_inbox(value: str) -> bool:
    return bool(_OF_AN_INBOX.fullmatch(value.strip()))
