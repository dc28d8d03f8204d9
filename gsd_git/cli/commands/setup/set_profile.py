import click

from gsd_git.agents.registry import known_roles
from gsd_git.agents.role import TIERS
from gsd_git.agents.role_settings import model_for, setting_for
from gsd_git.agents.workflows import workflows_in
from gsd_git.cli import options, output
from gsd_git.cli.commands.setup.config import change, personal_option
from gsd_git.config import PERSONAL
from gsd_git.config.settings import PROFILES
from gsd_git.host import Host
from gsd_git.wording import listing, one_line
from gsd_git.workflow import settings

_KEY = "model_profile"


@click.command("set-profile")
@click.argument("name", metavar="NAME", type=click.Choice(PROFILES, case_sensitive=False))
@personal_option
@options.workstream
@options.as_json
@click.pass_obj
def set_profile(host: Host, name: str, personal: bool, ws: str | None, as_json: bool) -> None:
    """Choose the model profile, and show which model each role then gets.

    The quality profile uses the strongest models, budget uses the cheapest, and balanced lies
    between them. adaptive is the same as balanced. With inherit, the agent program chooses.

    This makes the same change as `git gsd config set model_profile NAME`.
    """
    discovery = options.open_discovery(ws)
    written, said = change(discovery, host, _KEY, name, personal=personal)
    config, roles = discovery.config(), known_roles(host)
    steps = workflows_in(host, discovery).step_names
    models = {role: model_for(roles[role], config) for role in (*roles.names, *steps)}
    overridden = [role for role in models if setting_for(role, config.model_overrides)]
    winner = settings.get_setting(discovery, host, _KEY) if config.model_profile != name else None
    if as_json:
        answer = {
            "key": _KEY,
            "value": name,
            "source": written.source,
            "in_effect": config.model_profile,
            "overridden_by": winner.source if winner else None,
            "models": models,
            "model_overrides": overridden,
        }
        output.say_json(answer)
    else:
        output.say(said)
        _say_models(config.model_profile, models)
    if winner:
        way_out = f" To change that too, run `git gsd set-profile {name} --personal`."
        output.warn(
            f"{name} has no effect here, because {winner.source} sets {_KEY} to {winner.value}."
            + (way_out if winner.source == PERSONAL and not personal else "")
        )
    if overridden:
        output.warn(f"model_overrides wins over the profile for {listing(overridden)}.")
    hooks = (*config.post_unit_hooks, *config.pre_dispatch_hooks)
    if own := [hook["name"] for hook in hooks if "model" in hook]:
        output.warn(f"these hooks name a model, which wins over the profile: {listing(own)}.")


def _say_models(profile: str, models: dict[str, str | None]) -> None:
    by_model: dict[str, list[str]] = {tier: [] for tier in TIERS}
    for role, model in models.items():
        by_model.setdefault(one_line(model or "the agent's choice", 40), []).append(role)
    by_model = {model: roles for model, roles in by_model.items() if roles}
    width = max(map(len, by_model))
    output.say(f"With the {profile} profile, the roles get these models:")
    for model, roles in by_model.items():
        output.say(output.wrapped(", ".join(roles), f"  {model:<{width}}  "))
    if by_model.keys() & TIERS:
        tiers = f"Only Claude Code uses {listing(TIERS[:-1])} and {TIERS[-1]}."
        output.say(output.wrapped(f"{tiers} Other agents choose their own model."))
