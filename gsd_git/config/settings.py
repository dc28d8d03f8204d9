"""Every setting, declared once. docs/config.md says what each means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from gsd_git.config.pr_sections import read_sections, read_sections_strictly
from gsd_git.config.readers import (
    Reader,
    hooks_run,
    one_of,
    read_boolean,
    read_comma_list,
    read_commit_template,
    read_count,
    read_count_or_zero,
    read_dollars,
    read_inner_globs,
    read_label,
    read_pattern,
    read_project_code,
    read_role_folders,
    read_role_names,
    read_seconds,
    read_seconds_or_zero,
    read_text,
    read_texts,
)


class Setting(NamedTuple):
    # Where one layer has several of these, the last one wins.
    keys: tuple[str, ...]
    read: Reader
    # Whether a layer adds its entries to those of the layers below, or replaces the value.
    merges: bool = False
    # What `config set` takes, if that is less than what a file may hold.
    read_strictly: Reader | None = None
    # For one role's entry, if `config set KEY.ROLE` may set it.
    read_entry: Reader | None = None


def _setting(default: object, read: Reader, *keys: str, strictly: Reader | None = None) -> Any:
    return field(default=default, metadata={"setting": Setting(keys, read, read_strictly=strictly)})


def _by_role(read: Reader, key: str, entry: Reader | None = None) -> Any:
    """A mapping that starts empty, and that each layer adds to."""
    setting = Setting((key,), read, merges=True, read_entry=entry)
    return field(default_factory=dict, metadata={"setting": setting})


def _read_commands(value: object) -> str | list[str]:
    return list(filter(None, read_texts(value))) if isinstance(value, list) else read_text(value)


def _read_folders(value: object) -> list[str]:
    return read_texts(value) if isinstance(value, list) else read_comma_list(value)


PROFILES = ("quality", "balanced", "budget", "adaptive", "inherit")
_read_profile = one_of(*PROFILES)
# The words of upstream's older `depth`.
_DEPTHS = {"quick": "coarse", "comprehensive": "fine"}


def _read_granularity(value: object) -> str:
    word = read_label(value).lower()
    return _DEPTHS.get(word, word)


def _read_asvs_level(value: object) -> int:
    return int(str(one_of("1", "2", "3")(value)))


@dataclass(frozen=True, eq=False, repr=False)
class Config:
    """`config list` shows the settings in this order."""

    project_code: str | None = _setting(
        None, read_label, "project_code", strictly=read_project_code
    )
    commit_docs: bool = _setting(True, read_boolean, "planning.commit_docs", "commit_docs")
    sub_repos: Sequence[str] = _setting((), _read_folders, "sub_repos", "planning.sub_repos")
    model_profile: str = _setting("balanced", _read_profile, "profile", "model_profile")
    model_overrides: Mapping[str, str] = _by_role(read_role_names, "model_overrides", read_label)
    mode: str | None = _setting(None, read_label, "mode")
    confirm_roadmap: bool = _setting(True, read_boolean, "gates.confirm_roadmap")
    phase_id_convention: str | None = _setting(None, read_label, "phase_id_convention")
    parallel: bool = _setting(True, read_boolean, "parallelization", "parallelization.enabled")
    max_agents: int = _setting(4, read_count, "parallelization.max_concurrent_agents")
    use_worktrees: bool = _setting(True, read_boolean, "workflow.use_worktrees")
    cleanup_worktrees: bool = _setting(True, read_boolean, "workflow.cleanup_worktrees")
    kept_worktrees: int = _setting(4, read_count_or_zero, "workflow.kept_worktrees")
    worktree_dir: str | None = _setting(None, read_text, "workflow.worktree_dir")
    agent: str | None = _setting(None, read_label, "workflow.agent")
    runtime: str | None = _setting(None, read_label, "runtime")
    agent_command: str | None = _setting(None, read_text, "workflow.agent_command")
    acp_command: str | None = _setting(None, read_text, "workflow.acp_command")
    setup_command: str | None = _setting(None, read_text, "workflow.setup_command")
    setup_inputs: Sequence[str] = _setting((), read_inner_globs, "workflow.setup_inputs")
    teardown_command: str | None = _setting(None, read_text, "workflow.teardown_command")
    build_command: str | None = _setting(None, read_text, "workflow.build_command")
    lint_command: str | None = _setting(None, read_text, "workflow.lint_command")
    typecheck_command: str | None = _setting(None, read_text, "workflow.typecheck_command")
    # A list is GSD 2's `verification_commands`, each of which is a gate.
    test_command: str | Sequence[str] | None = _setting(
        None, _read_commands, "workflow.test_command", strictly=read_text
    )
    plan_verify: bool = _setting(True, read_boolean, "workflow.plan_verify")
    review: bool = _setting(False, read_boolean, "workflow.review")
    plan_timeout: float = _setting(3600, read_seconds, "workflow.plan_timeout")
    idle_timeout: float = _setting(900, read_seconds_or_zero, "workflow.idle_timeout")
    test_gate_timeout: float = _setting(600, read_seconds, "workflow.test_gate_timeout")
    snapshot_interval: float = _setting(60, read_seconds, "workflow.snapshot_interval")
    ticket_field: str = _setting("ticket", read_label, "workflow.ticket_field")
    ticket_pattern: str | None = _setting(None, read_pattern, "workflow.ticket_pattern")
    commit_template: str | None = _setting(None, read_commit_template, "workflow.commit_template")
    role_agents: Mapping[str, str] = _by_role(read_role_names, "workflow.role_agents")
    agent_skills: Mapping[str, Sequence[str]] = _by_role(
        read_role_folders, "agent_skills", read_comma_list
    )
    research: bool = _setting(True, read_boolean, "workflow.research")
    researchers: int | None = _setting(None, read_count, "workflow.researchers")
    plan_check: bool = _setting(True, read_boolean, "workflow.plan_check")
    verifier: bool = _setting(True, read_boolean, "workflow.verifier")
    code_review: bool = _setting(False, read_boolean, "workflow.code_review")
    security_enforcement: bool = _setting(False, read_boolean, "workflow.security_enforcement")
    nyquist_validation: bool = _setting(False, read_boolean, "workflow.nyquist_validation")
    discuss_mode: str = _setting("discuss", read_label, "workflow.discuss_mode")
    budget_usd: float = _setting(50, read_dollars, "workflow.budget_usd")
    max_attempts: int = _setting(2, read_count, "workflow.max_attempts")
    node_repair: bool = _setting(True, read_boolean, "workflow.node_repair")
    max_wait: float = _setting(21_600, read_seconds_or_zero, "workflow.max_wait")
    fallback_agent: str | None = _setting(None, read_label, "workflow.fallback_agent")
    # Each has an older key at the top level. Which of the two wins is as upstream has it.
    branching_strategy: str = _setting(
        "none", one_of("none", "phase", "milestone"), "branching_strategy", "git.branching_strategy"
    )
    phase_branch_template: str = _setting(
        "gsd/phase-{phase}-{slug}", read_label, "git.phase_branch_template", "phase_branch_template"
    )
    milestone_branch_template: str = _setting(
        "gsd/{milestone}-{slug}",
        read_label,
        "git.milestone_branch_template",
        "milestone_branch_template",
    )
    base_branch: str | None = _setting(None, read_label, "base_branch", "git.base_branch")
    create_tag: bool = _setting(True, read_boolean, "git.create_tag")
    pr_body_sections: Sequence[Mapping[str, Any]] = _setting(
        (), read_sections, "ship.pr_body_sections", strictly=read_sections_strictly
    )
    security_block_on: str | None = _setting(
        None, one_of("critical", "high", "medium", "low", "none"), "workflow.security_block_on"
    )
    reassess: bool = _setting(False, read_boolean, "workflow.reassess")
    parallel_tasks: bool = _setting(True, read_boolean, "workflow.parallel_tasks")
    parallel_slices: bool = _setting(True, read_boolean, "workflow.parallel_slices")
    memory_budget: int = _setting(12_000, read_count, "workflow.memory_budget")
    response_language: str | None = _setting(None, read_label, "response_language")
    granularity: str = _setting(
        "standard",
        _read_granularity,
        "depth",
        "granularity",
        strictly=one_of("coarse", "standard", "fine", *_DEPTHS),
    )
    asvs_level: int = _setting(
        1, read_count, "workflow.security_asvs_level", strictly=_read_asvs_level
    )
    custom_instructions: Sequence[str] = _setting((), read_texts, "custom_instructions")
    post_unit_hooks: Sequence[Mapping[str, Any]] = _setting(
        (), hooks_run("after"), "post_unit_hooks"
    )
    pre_dispatch_hooks: Sequence[Mapping[str, Any]] = _setting(
        (), hooks_run("before"), "pre_dispatch_hooks"
    )
    # No key sets this: it is read from the person's git config alone.
    full_access: bool = False
    # Nor this: whether a new roadmap waits for review. None leaves it to the terminal and `mode`.
    review_roadmap: bool | None = None

    @property
    def jobs(self) -> int:
        return self.max_agents if self.parallel else 1

    @property
    def researcher_count(self) -> int:
        return self.researchers or (1 if self.model_profile.lower() == "budget" else 4)


# Upstream's keys, which may hold what another program understands. There an odd value is passed
# over and named as having no effect. Anywhere else it is an error.
FORGIVEN = (
    *("profile", "model_profile", "mode", "gates.confirm_roadmap", "ship.pr_body_sections"),
    *("response_language", "granularity", "depth", "workflow.nyquist_validation"),
    *("workflow.code_review", "workflow.security_enforcement", "workflow.security_asvs_level"),
    *("workflow.security_block_on", "workflow.node_repair", "runtime"),
)
# By the name of the field.
SETTINGS: dict[str, Setting] = {
    each.name: each.metadata["setting"] for each in fields(Config) if "setting" in each.metadata
}
# Each key's field and reader.
KEYS: dict[str, tuple[str, Reader]] = {
    key: (name, setting.read) for name, setting in SETTINGS.items() for key in setting.keys
}
