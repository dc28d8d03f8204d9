"""The rules that plugins add to the loop, checked before they are used."""

from functools import cache

from gsd_git.errors import GsdError
from gsd_git.host import PLUGIN_FAILURES, Host, describe_failure
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.rules import RULES, Rule
from gsd_git.workflow.steps import Step


@cache
def plugin_rules(host: Host) -> list[Rule]:
    return host.gather("gsd_rules", lambda rules: [_guarded(rule) for rule in rules])


def _guarded(rule: Rule) -> Rule:
    def decide(facts: Facts) -> Step | str | None:
        try:
            return rule.decide(facts)
        except PLUGIN_FAILURES as error:
            # To go on without it could skip a gate that the team relies on.
            raise GsdError(f"rule {rule.name} failed: {describe_failure(error)}") from error

    if rule.before not in (own.name for own in RULES):
        raise ValueError(f"{rule.name} goes before {rule.before}, which is no rule")
    return Rule(rule.name, decide, rule.before)
