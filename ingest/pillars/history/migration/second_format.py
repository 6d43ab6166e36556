"""Reads the memory that format 2 stored with each state, as today's."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.graph import ASSET_TYPES
from pillars.dbt.artifacts.symptoms import grade_of, sees_of
from pillars.history.layout import DECISIONS, MEMORY
from pillars.history.markers import counted_markers
from pillars.history.migration.masking import masked_memory
from pillars.history.states.checkpoints import counted_states
from pillars.history.store import History, Row
from pillars.state.crashes import Crash
from pillars.state.events import DbtRun
from pillars.state.evidence import Evidence
from pillars.state.memory import Memory, from_plain
from pillars.state.model import (
    DBT,
    ROW_COUNTS,
    TOO_FEW_ROWS,
    Acceptance,
    Asset,
    BadRows,
    Fault,
    FaultKind,
    Finding,
    Grade,
    Incident,
    Pillar,
    Root,
    Status,
)
from pillars.state.settings import Settings

_ALWAYS = datetime.min.isoformat()


def newest_state(history: History) -> Row | None:
    """The marker of the newest state that had seen every fact up to its time."""
    markers = history.rows(f"""
        select * from {counted_states(history)}
        where rules_version is null and state_id in (
            select state_id from {history.relation(MEMORY)}
            group by state_id having count(*) = max(part_count)
        )
        order by state_number desc, state_id desc""")
    facts = history.rows(f"""
        select finished_at as happened_at from {counted_markers(history)}
        where kind in ('manifest', 'run_results', 'sources', 'rebuilds', 'crash')
        union all
        select effective_at from {history.relation(DECISIONS)} where effective_at is not null""")
    for marker in markers:
        count = sum(row["happened_at"] <= marker["events_until"] for row in facts)
        if marker["is_base"] or marker["event_count"] >= count:
            return marker
    return None


def read_memory(history: History, marker: Row | None, settings: Settings) -> Memory:
    if not marker:
        return Memory()
    parts = history.rows(f"""
        select content from {history.relation(MEMORY)}
        where state_id = {history.literal(marker["state_id"])} order by part""")
    old = json.loads(zlib.decompress(base64.b64decode("".join(row["content"] for row in parts))))
    old = masked_memory(history, old)
    memory = from_plain(_converted(old))
    _grade_findings(memory)
    if old["crash"]:
        _add_crash(memory, old["crash"])
    evidence = Evidence(memory, settings)
    for spill in old["spills"]:
        accepted = old["records"]["acceptances"]
        memory.bad_rows |= {one.fault.fault_id: one for one in _bad_rows(spill, accepted, evidence)}
    _keep_accepted_dates(evidence)
    return memory


def _converted(old: Row) -> Row:
    """Fields that kept their names pass through, and those that are gone are ignored."""
    records, book = old["records"], old["book"]
    nodes = records["nodes"]
    names = {node["check_id"]: node["test_name"] for node in nodes.values()}
    return {
        "until": old["until"],
        "defined_at": records["defined_at"],
        "assets": {k: node for k, node in nodes.items() if node["resource_type"] in ASSET_TYPES},
        "checks": {key: _check(node) for key, node in nodes.items() if node["check_id"]},
        "builds": {key: _builds(key, runs, nodes) for key, runs in records["runs"].items()},
        "verdicts": {
            k: _verdicts(k, one, names.get(k, "")) for k, one in records["checks"].items()
        },
        "pipelines": records["pipelines"],
        "acceptances": {
            key: [_acceptance(one) for one in listed if one["status"] != "inherited"]
            for key, listed in records["acceptances"].items()
        },
        "incidents": {key: _incident(one) for key, one in book["open"].items()},
        "acknowledgements": {
            key: [one | {"decided_at": one["at"], "decided_by": one["by"]} for one in listed]
            for key, listed in book["acknowledgements"].items()
        },
        "ended_ids": book["ended_ids"],
    }


def _check(node: Row) -> Row:
    period = re.search(r" by (hour|week|month)\b", node["check_label"])
    return node | {"period": period[1] if period else "day"}


def _builds(asset_id: str, runs: Row, nodes: Row) -> Row:
    built_at = max(runs["builds"], default=_ALWAYS)
    is_incremental = nodes.get(asset_id, {}).get("materialized") == "incremental"
    part, at = "file" if asset_id.startswith("seed.") else "SQL", runs["sql_changed_at"]
    change = {"asset_id": asset_id, "parts": [part], "made_at": at, "reached_at": at}
    return runs | {
        **{
            name: runs[name] and runs[name] | {"run_at": runs[name]["at"]}
            for name in ("last", "running")
        },
        "read_inputs_at": built_at,
        "built_at": built_at,
        "refreshed_at": runs["fully_refreshed_at"] if is_incremental else built_at,
        "code": {part: runs["checksum"] or ""},
        "changes": [change | {"commit": runs["commit"]}] * (at != _ALWAYS),
    }


def _verdicts(check_id: str, record: Row, test_name: str) -> Row:
    verdict, streak, periods = record["verdict"], record["streak"], record["periods"]
    if verdict:
        sees = sees_of(test_name.removeprefix("pillars."), ["row_count"] * ("volume" in test_name))
        own = {"check_id": check_id, "run_at": verdict["at"], "checked_at": verdict["speaks_of"]}
        shape = {"symptom": "added"} if test_name == "pillars.schema_changes" else {}
        verdict = verdict | own | shape | {"sees": sees}
    return record | {
        "verdict": verdict,
        "has_findings": bool(verdict and verdict["has_findings"]),
        "judged_until": verdict["run_ended_at"] if verdict else _ALWAYS,
        "streak": streak
        and streak | dict.fromkeys(["good_until", "bad_from"], record["good_until"]),
        "periods": periods | {"bad": [b | {"bad_from": b["good_until"]} for b in periods["bad"]]},
    }


def _acceptance(old: Row) -> Row:
    return old | {"counts_as_pass": old["is_carried_on"]}


def _incident(old: Row) -> Row:
    members = {key: member["explained_by"] for key, member in old["members"].items()}
    return old | {"members": members, "sizes": {}, "is_named": True}


def _add_crash(memory: Memory, old: Row) -> None:
    key, at = old["incident_id"], datetime.fromisoformat(old["opened_at"])
    run = DbtRun(at, at, invocation_id=key, project_name=old["project_name"])
    crash = memory.crashes[""] = Crash.of(run, None)
    fault = crash.fault = replace(crash.fault, detail=old["detail"], run_url=old.get("run_url"))
    fault.error_class = classify(fault.detail)
    root, members = Root(fault.asset_id, DBT, DBT, fault.pillar), dict.fromkeys([fault.fault_id])
    memory.assets[root.asset_id] = Asset(root.asset_id, DBT, DBT)
    memory.incidents[key] = Incident(key, root, root, at, members, True, detail=fault.detail)


def _grade_findings(memory: Memory) -> None:
    """From their sizes, until their checks next run and say it themselves."""
    for record in memory.verdicts.values():
        for finding in (one for bad in record.periods.bad for one in bad.findings):
            is_count = finding.symptom in ROW_COUNTS and finding.metric in ("", "row_count")
            size = 1 if finding.size is None and finding.metric else finding.size or 0
            observed = (
                1 + size * (-1 if finding.symptom == TOO_FEW_ROWS else 1) if is_count else size
            )
            measured = {"observed": observed, "expected": int(is_count)}
            finding.grade = Grade(grade_of(vars(finding) | measured))


def _bad_rows(spill: Row, accepted: Row, evidence: Evidence) -> Iterator[BadRows]:
    """A spill was the mended faults of one incident, with the tables that still held them."""
    since, good_until = map(datetime.fromisoformat, [spill["since"], spill["good_until"]])
    taken_at = {
        key: datetime.fromisoformat(at)
        for key, at in spill["holders"].items()
        if not any(
            one["broken_since"] == spill["since"]
            for one in accepted.get(key, ())
            if one["status"] == "inherited"
        )
    }
    cleared_at = {key: datetime.fromisoformat(at) for key, at in spill["cleared"].items()}
    cleared_at |= dict.fromkeys(spill["holders"].keys() - taken_at.keys(), evidence.memory.until)
    origin = next(iter(evidence.lineage.in_order(spill["origins"])), min(spill["origins"]))
    mended_at = max(map(datetime.fromisoformat, spill["origins"].values()))
    is_age = not spill["is_in_rows"] and spill["pillar"] == "freshness"
    for place, defect in enumerate(spill["defects"]):
        checks = (
            one for key in spill["origins"] for one in evidence.lineage.checks_of.get(key, ())
        )
        check = next((one for one in checks if one.label == defect["label"]), None)
        period = defect["period"] and datetime.fromisoformat(defect["period"])
        symptom = TOO_FEW_ROWS if defect["is_count"] else "" if spill["is_in_rows"] else "added"
        finding = Finding(symptom, period=period, metric="row_count" * defect["is_count"])
        fault = Fault(
            fault_id=f"{spill['incident_id']}:{spill['is_in_rows']}:{place}",
            asset_id=origin,
            kind=FaultKind.AGE if is_age else FaultKind.ROWS,
            pillar=Pillar(spill["pillar"]),
            status=Status.FAIL,
            detail=f"{spill['origin_name']} failed {defect['label']}.",
            is_severe=True,  # so that it is not taken for a test that has always warned
            symptom=symptom or None,
            since=since,
            opening=spill["opening"],
            good_until=good_until,
            bad_from=good_until,
            check=check,
            findings=[finding] * bool(period),
        )
        periods = (
            [(period, evidence.settings.end_of(period, check.period if check else "day"))]
            if period
            else []
        )
        yield BadRows(
            fault, periods, spill["incident_id"], mended_at, dict(taken_at), dict(cleared_at)
        )


def _keep_accepted_dates(evidence: Evidence) -> None:
    """`--dates` covered any finding about those days. Those that it has covered stay accepted."""
    for asset_id, acceptances in evidence.memory.acceptances.items():
        states = evidence.checks(asset_id) if asset_id in evidence.lineage.assets else ()
        acceptances += [
            Acceptance(
                dates.decision_id,
                check_id=state.check.check_id,
                findings=[*map(replace, bad.findings)],
            )
            for dates in acceptances
            for state in states
            for bad in state.record.periods.bad
            if dates.first_date and dates.last_date and bad.period
            if dates.check_id in (None, state.check.check_id)
            if dates.first_date <= evidence.settings.local(bad.period).date() <= dates.last_date
        ]
