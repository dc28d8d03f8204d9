"""Which of the keys that a person has written have no effect, and why."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from gsd_git.config.layers import PERSONAL, Layer, flatten, personal_values, resolve, spelling
from gsd_git.config.settings import FORGIVEN, KEYS, SETTINGS, Config
from gsd_git.wording import listing

# These take any text, and act on these values alone.
_CHOICES = {
    "mode": ("interactive", "yolo"),
    "workflow.discuss_mode": ("discuss", "assumptions"),
    "phase_id_convention": ("milestone-prefixed",),
}
_DEEPEST = 8


class Unused(NamedTuple):
    key: str
    value: object
    source: str
    # Empty if it is simply not one of ours.
    why: str = ""

    @property
    def note(self) -> str:
        return f"no effect: {self.why}" if self.why else "no effect"


class _Written(NamedTuple):
    key: str
    value: object
    layer: Layer

    @property
    def name(self) -> str:
        return self.layer.written_as.get(self.key, self.key)


def find_unused(
    layers: Sequence[Layer], personal: Mapping[str, str], roles: Collection[str]
) -> list[Unused]:
    """`roles` are all the names that a role's entry may have."""
    config, _ = resolve(layers, personal)
    every = [*layers, Layer(PERSONAL, personal_values(personal))]
    written = [_Written(*item, layer) for layer in every for item in flatten(layer).items()]
    # In the order in which they are applied.
    applied = [
        _Written(key, values[key], layer)
        for layer, values in zip(every, map(flatten, every), strict=True)
        for key in KEYS
        if key in values
    ]
    found: list[Unused] = []
    for each in written:
        key, value, source = each.key, each.value, each.layer.source
        if key not in KEYS:
            found += [Unused(*leaf, source, _meant(leaf[0])) for leaf in _leaves(key, value)]
        elif value in (None, ""):
            continue
        elif SETTINGS[KEYS[key][0]].merges:
            found += _unused_entries(each, config, roles)
        elif why := _odd(key, value) or _overridden(each, applied, config):
            found.append(Unused(each.name, value, source, why))
    return list({(each.key, each.source): each for each in found}.values())


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict) and value and key.count(".") < _DEEPEST:
        for name, inner in value.items():
            yield from _leaves(f"{key}.{name}", inner)
    else:
        yield key, value


def _meant(key: str) -> str:
    if key.endswith("_search"):  # Upstream's search services, which only look like `research`.
        return ""
    section, dot, name = key.partition(".")
    if dot and _closest(section, ["workflow"]):
        key = name
    by_spelling = {spelling(known): known for known in KEYS}
    close = _closest(spelling(key), by_spelling)
    return f"did you mean {by_spelling[close]}?" if close else ""


def _closest(word: str, known: Collection[str]) -> str | None:
    # With a lower cutoff, upstream's own keys are taken for misspellings of ours.
    return next(iter(difflib.get_close_matches(word[:100], known, n=1, cutoff=0.81)), None)


def _odd(key: str, value: object) -> str:
    if key in _CHOICES and str(value).strip().lower() not in _CHOICES[key]:
        return f"it must be {' or '.join(_CHOICES[key])}"
    if key in FORGIVEN:
        setting = SETTINGS[KEYS[key][0]]
        try:
            (setting.read_strictly or setting.read)(value)
        except ValueError as error:
            return f"it must be {error}"
    return ""


def _overridden(each: _Written, applied: Sequence[_Written], config: Config) -> str:
    field, read = KEYS[each.key]
    command = "acp_command" if config.acp_command else "agent_command"
    if field in ("agent", "agent_command") and field != command and getattr(config, command):
        field = command
    elif read(each.value) == getattr(config, field):
        return ""
    elif field in ("agent_command", "acp_command") and not getattr(config, field):
        field = command if getattr(config, command) else "agent"
    rivals = [other for other in applied if KEYS[other.key][0] == field and other != each]
    return f"{rivals[-1].name} in {rivals[-1].layer.source} overrides it" if rivals else ""


def _unused_entries(each: _Written, config: Config, roles: Collection[str]) -> Iterator[Unused]:
    field, read = KEYS[each.key]
    in_force, own = getattr(config, field), read(each.value)
    assert isinstance(own, dict)
    for role, value in (each.value if isinstance(each.value, dict) else own).items():
        plain = role.removeprefix("gsd-")
        if role not in roles:
            close = _closest(plain, roles)
            why = f"did you mean {each.key}.{close}?" if close else "there is no such role"
        elif role not in own:
            why = "it must be text" if value else ""
        elif own[role] != in_force[role]:
            why = "a later layer overrides it"
        # A role takes its skills from both spellings, and anything else from the plain one.
        elif field != "agent_skills" and in_force.get(plain, value) != value:
            why = f"{each.key}.{plain} overrides it"
        else:
            why = ""
        if why:
            key = f"{each.key}.{role}"
            yield Unused(each.layer.written_as.get(key, key), value, each.layer.source, why)


def in_brief(unused: Sequence[Unused]) -> str:
    """Those with a reason come first, since they are likely to be mistakes."""
    ordered = sorted(unused, key=lambda each: not each.why)
    return listing(dict.fromkeys(f"{e.key} ({e.why})" if e.why else e.key for e in ordered), 10)
