"""A work record as JSON. The keys are format 1's, whatever the attributes are called."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from gsd_git.errors import GsdError
from gsd_git.model import JobStep, TestRule, Unit
from gsd_git.planning.layout import PlanningRoot
from gsd_git.redaction import Place
from gsd_git.storage import REFS, read_json, write_json
from gsd_git.store.evidence import GateResult, Result
from gsd_git.store.holds import Hold, HoldKind, Reason, parts_in
from gsd_git.store.records import (
    Agent,
    Attempt,
    ChildRecord,
    Review,
    Services,
    Shown,
    State,
    Uncommitted,
    WorkRecord,
    WorktreeState,
)


class JsonRecordFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.common_dir = path.parents[2]
        self._written = ""
        self._is_deleted = False

    def read(self) -> WorkRecord | None:
        values = read_json(self._path)
        try:
            return None if values is None else _add_children(_decode(self, values), values)
        except (KeyError, TypeError, ValueError) as error:
            hint = f"Move it away. Work stays in {REFS}."
            raise GsdError(f"{self._path} is damaged", hint) from error

    def write(self, record: WorkRecord) -> None:
        """The file exists from the first attempt, or the first hold, until it is deleted."""
        values = _encode(record)
        has_begun = record.attempt.number or record.state is State.HELD
        # As text, in which an empty list and an empty tuple are the same.
        if has_begun and not self._is_deleted and (text := json.dumps(values)) != self._written:
            write_json(self._path, values)
            self._written = text

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
        self._is_deleted = True


def _encode(record: WorkRecord) -> dict[str, Any]:
    attempt, worktree = record.attempt, record.worktree
    return {
        "key": record.key,
        "plan_id": record.unit_id,
        "plan_path": record.unit_key,
        "role": record.role,
        "phase": record.phase,
        "role_work": _encode_unit(record.role_unit) if record.role_unit else None,
        "checkout": record.checkout,
        "target": record.former_target or record.target,
        "named_at": record.named_at,
        "place": encode_root(record.planning),
        "base": record.base,
        "state": record.state,
        **_encode_hold(record.hold),
        "attempt": attempt.number,
        "agent": attempt.agent.name,
        "agent_command": attempt.agent.command,
        "owner": attempt.owner,
        "started_ns": attempt.started_ns,
        "finished": attempt.finished,
        "refused": attempt.refused,
        "tool_errors": attempt.tool_errors,
        "in_checkout": worktree.in_place,
        "worktree": worktree.path,
        "private": worktree.never_commit,
        "ready_ns": worktree.ready_ns,
        "given": worktree.given,
        "lent": worktree.replaced_settings,
        "is_lending": worktree.has_agent_settings,
        "written_settings": worktree.written_settings,
        "replaced_links": worktree.replaced_links,
        "instructions": worktree.instructions,
        "kept": worktree.kept,
        "slot": record.services.slot,
        "port": record.services.port,
        "is_set_up": record.services.is_set_up,
        "uncommitted": record.uncommitted.in_snapshot,
        "unsaved": record.uncommitted.unsaved,
        "ignored_work": record.uncommitted.ignored,
        "removed": record.uncommitted.removed,
        "shown": {
            "plan": record.shown.plan,
            "reasons": record.shown.reasons,
            "notes": record.shown.notes,
        },
        "review": {
            "wanted": record.review.is_wanted,
            "approved": record.review.is_approved,
            "head": record.review.head,
            "messages": record.review.messages,
        },
        "answers": record.answers,
        "by_hand": record.by_hand,
        "stashed_paths": record.stashed_paths,
        "secret_places": record.secret_places,
        "stray_summary": record.has_stray_summary,
        "unmerged": record.unmerged,
        "workspace_check": record.workspace_check,
        "notes": list(record.notes),
        "gates": [_encode_gate(gate) for gate in record.gates],
        "landing": record.landing,
        **({"children": _encode_children(record)} if record.children else {}),
    }


def _encode_children(record: WorkRecord) -> dict[str, Any]:
    return {
        path: {
            "checkout": child.checkout,
            "target": child.target,
            "base": child.base,
            "is_clone": child.is_clone,
            "moved_to": child.moved_to,
            "worktree": child.worktree.path,
            "private": child.worktree.never_commit,
            "ready_ns": child.worktree.ready_ns,
            "instructions": child.worktree.instructions,
            "uncommitted": child.uncommitted.in_snapshot,
            "unsaved": child.uncommitted.unsaved,
            "ignored_work": child.uncommitted.ignored,
            "unmerged": child.unmerged,
            "children": _encode_children(child),
        }
        for path, child in record.children.items()
    }


def _add_children(record: WorkRecord, stored: dict[str, Any]) -> WorkRecord:
    children = {}
    for path, values in stored.get("children", {}).items():
        where = (values["checkout"], values["target"], values["base"])
        child = replace(
            ChildRecord.of(record, path, *where, is_clone=values["is_clone"]),
            moved_to=values["moved_to"],
            worktree=WorktreeState(
                path=values["worktree"],
                never_commit=values["private"],
                ready_ns=values["ready_ns"],
                instructions=values["instructions"],
            ),
            uncommitted=Uncommitted(
                values["uncommitted"], values["unsaved"], values["ignored_work"]
            ),
            unmerged=values["unmerged"],
        )
        children[path] = _add_children(child, values)
    vars(record)["children"] = children
    return record


def _decode(file: JsonRecordFile, values: dict[str, Any]) -> WorkRecord:
    from gsd_git.git.renames import name_now

    named_at = values.get("named_at", values["ready_ns"] // 10**9)
    target = name_now(file.common_dir, values["target"], named_at)
    return WorkRecord(
        file=file,
        key=values["key"],
        unit_id=values["plan_id"],
        unit_key=values["plan_path"],
        role=values["role"],
        phase=values["phase"],
        role_unit=_decode_unit(values) if values["role_work"] else None,
        checkout=values["checkout"],
        target=target,
        named_at=named_at,
        former_target=None if target == values["target"] else values["target"],
        planning=decode_root(values["place"]),
        base=values["base"],
        state=State(values["state"]),
        hold=_decode_hold(values),
        attempt=Attempt(
            number=values["attempt"],
            agent=Agent(values["agent"], values["agent_command"]),
            owner=values["owner"],
            started_ns=values["started_ns"],
            finished=values["finished"],
            refused=values["refused"],
            tool_errors=values["tool_errors"],
        ),
        worktree=WorktreeState(
            in_place=values["in_checkout"],
            path=values["worktree"],
            never_commit=values["private"],
            ready_ns=values["ready_ns"],
            given=values["given"],
            replaced_settings=values["lent"],
            has_agent_settings=values["is_lending"],
            written_settings=values.get("written_settings", {}),
            replaced_links=values.get("replaced_links", {}),
            instructions=values.get("instructions", {}),
            kept=values["kept"],
        ),
        services=Services(values["slot"], values["port"], values["is_set_up"]),
        uncommitted=Uncommitted(
            in_snapshot=values["uncommitted"],
            unsaved=values["unsaved"],
            ignored=values["ignored_work"],
            removed=values["removed"],
        ),
        shown=_decode_shown(values),
        review=_decode_review(values.get("review")),
        answers=values["answers"],
        by_hand=values["by_hand"],
        stashed_paths=values["stashed_paths"],
        secret_places=[Place(*each) for each in values.get("secret_places", ())],
        has_stray_summary=values.get("stray_summary", False),
        unmerged=values.get("unmerged", {}),
        workspace_check=values.get("workspace_check"),
        notes=values["notes"],
        gates=[_decode_gate(gate) for gate in values.get("gates", ())],
        landing=values["landing"],
    )


def _encode_hold(hold: Hold | None) -> dict[str, Any]:
    """The first three keys sum it up. They say all that there is, unless it has several reasons."""
    if hold is None:
        return {"reason": None, "remedy": HoldKind.RETRY, "evidence": ""}
    values: dict[str, Any] = {"reason": hold.text, "remedy": hold.kind, "evidence": hold.evidence}
    if len(hold.reasons) > 1:
        values["reasons"] = [
            {"reason": each.text, "remedy": each.kind, "evidence": each.evidence}
            for each in hold.reasons
        ]
    return values


def _decode_hold(values: dict[str, Any]) -> Hold | None:
    if values["reason"] is None:
        return None
    if values["reason"].endswith(" was rewritten since it started, and merging would undo that"):
        # Release 0.1.0 left that to a person.
        return Hold.because("its target was rewritten before it could land", HoldKind.RESUME)
    reasons = [
        Reason(each["reason"], HoldKind(each["remedy"]), each["evidence"])
        for each in values.get("reasons", [values])
    ]
    return Hold(*reasons)


def _decode_shown(values: dict[str, Any]) -> Shown:
    if shown := values.get("shown"):
        return Shown(shown["plan"], shown["reasons"], shown.get("notes", ()))
    return Shown(reasons=parts_in(values["reason"]) if values["reason"] else ())


def _decode_review(values: dict[str, Any] | None) -> Review:
    if values is None:
        return Review()
    return Review(values["wanted"], values["approved"], values["head"], values["messages"])


def _encode_gate(gate: GateResult) -> dict[str, Any]:
    return {
        "name": gate.name,
        "command": gate.command,
        "result": gate.result,
        "before": gate.before,
        "seconds": gate.seconds,
    }


def _decode_gate(values: dict[str, Any]) -> GateResult:
    before = Result(values["before"]) if values["before"] else None
    result = Result(values["result"])
    return GateResult(values["name"], values["command"], result, before, values["seconds"])


def encode_root(planning: PlanningRoot) -> dict[str, Any]:
    return {
        "layout": planning.layout,
        "project_dir": planning.project_dir,
        "home": planning.home,
        "root": planning.root,
        "workstream": planning.workstream,
        "archived": planning.archived,
    }


def decode_root(values: dict[str, Any]) -> PlanningRoot:
    return PlanningRoot(
        layout=values["layout"],
        project_dir=values["project_dir"],
        home=values["home"],
        root=values["root"],
        workstream=values["workstream"],
        archived=values["archived"],
    )


def _encode_unit(work: Unit) -> dict[str, Any]:
    return {
        "role": work.role,
        "output": work.output,
        "documents": work.documents,
        "writes": work.writes,
        "protected": work.protected,
        "reading": work.reading,
        "tools": work.tools,
        "values": work.values,
        "interviews": work.interviews,
        "prompt": work.prompt,
        **({"step": _encode_step(work.step)} if work.step else {}),
    }


def _decode_unit(record: dict[str, Any]) -> Unit:
    values = record["role_work"]
    return Unit(
        id=record["plan_id"],
        phase=record["phase"],
        key=record["plan_path"],
        role=values["role"],
        output=values["output"],
        documents=values["documents"],
        writes=values["writes"],
        protected=values["protected"],
        reading=values["reading"],
        tools=values["tools"],
        values=values["values"],
        interviews=values["interviews"],
        prompt=values["prompt"],
        step=_decode_step(values["step"]) if "step" in values else None,
    )


def _encode_step(step: JobStep) -> dict[str, Any]:
    return {
        "workflow": step.workflow,
        "outputs": step.outputs,
        "base": step.base,
        "check": step.check,
        "approve": step.approve,
        "tests": step.tests,
        "follows_own_check": step.follows_own_check,
        "is_last": step.is_last,
    }


def _decode_step(values: dict[str, Any]) -> JobStep:
    return JobStep(
        workflow=values["workflow"],
        outputs=values["outputs"],
        base=values["base"],
        check=values["check"],
        approve=values["approve"],
        tests=TestRule(values["tests"]) if values["tests"] else None,
        follows_own_check=values["follows_own_check"],
        is_last=values["is_last"],
    )
