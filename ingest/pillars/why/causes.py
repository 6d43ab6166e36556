"""Gathers what is known about the cause of each open incident."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pillars.compare.segments import Segment
from pillars.compare.warehouse import Warehouse, open_warehouse
from pillars.compare.wording import unquoted
from pillars.dbt.artifacts.graph import reachable
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History, layout, open_state
from pillars.privacy import Privacy, privacy_of
from pillars.status.assets import Row, items
from pillars.status.evidence import read_failing_rows, rows_command
from pillars.status.failing_rows import FailingRows
from pillars.status.incidents import asset_ids_of, read_incidents
from pillars.status.past import find_onset
from pillars.status.reading import read_checks, read_status, selected
from pillars.text.terminal import one_line, plain
from pillars.why.changed_past import examine_past
from pillars.why.table import Evidence, examine

_MOST_BELOW = 5  # failing checks below an incident's root, which may be thousands
_MOST_FAULTS = 5  # of one check
_MOST_INPUTS = 10


@dataclass
class Cause:
    """One failed run or check in an incident."""

    asset_id: str
    asset_name: str
    detail: str
    check_id: str | None
    next_step: str | None = None
    from_history: list[str] = field(default_factory=list)
    from_table: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    rows_sql: str | None = None  # or the dbt command that shows the rows
    table_problem: str | None = None  # why the table was not read


@dataclass(frozen=True)
class _Question:
    """What to look for in the table of a failing check."""

    cause: Cause
    faults: list[FailingRows]
    known_bad: list[datetime]
    record: Row  # of its past, if that changed
    inputs: list[Row]
    privacy: Privacy
    young_from: dict[str, datetime]  # by column: periods from then on are still maturing


def find_causes(options: DbtOptions, selectors: Sequence[str], show_values: bool) -> list[Cause]:
    manifests = []
    with suppress(OSError, ValueError):  # without one, no value is known to be harmless
        manifests = [json.loads((options.target_folder / "manifest.json").read_bytes())]
    causes, questions = [], []
    with open_state(options) as history:
        status = {row["asset_id"]: row for row in read_status(history)}
        named = {row["asset_id"] for row in selected(list(status.values()), selectors)}
        incidents = read_incidents(history)
        if selectors:
            incidents = [one for one in incidents if named.intersection(asset_ids_of(one))]
        found = list(_failures(history, incidents, named))
        stored = read_failing_rows(history, [row for _, row, _ in found])
        for cause, row, incident in found:
            causes.append(cause)
            table = row["asset_id"]
            if onset := find_onset(history, table, cause.check_id):
                # The incident says so if a full refresh has applied an earlier change.
                is_refresh = " changed earlier" in str(incident["detail"])
                if not is_refresh and not table.startswith("seed.") and onset.has_same_code():
                    cause.from_history.append("Its SQL did not change.")
                cause.from_history += filter(None, [onset.moved_parents(status)])
            cause.rows_sql = rows_command(row, stored)
            if cause.check_id in stored:
                privacy = Privacy() if show_values else privacy_of(table, *manifests)
                questions.append(_question(history, status, cause, table, incident, privacy))
    if questions:
        _read_tables(options, questions)
    return sorted(causes, key=lambda cause: cause.asset_id not in named)


def as_text(causes: Sequence[Cause], selectors: Sequence[str]) -> str:
    if not causes:
        return f"No incident is open{' on ' * bool(selectors)}{one_line(' '.join(selectors))}."
    blocks = []
    for cause in causes:
        headline, *others = cause.detail.split("\n")
        is_named = cause.asset_name.rpartition(".")[2] in headline
        step = "" if cause.from_table else cause.next_step or ""
        lines = [*others, *cause.from_history, *cause.from_table]
        lines += [f"The table was not read: {cause.table_problem}"] * bool(cause.table_problem)
        lines += [f"Next step: {step}"] * bool(step)
        lines = [f"  {one_line(line)}" for line in lines]
        lines += [f"  Rows: {plain(cause.rows_sql)}"] if cause.rows_sql else []
        title = headline if is_named else f"{cause.asset_name}: {headline}"
        blocks.append("\n".join([one_line(title), *lines]))
    return "\n\n".join(blocks)


def _failures(
    history: History, incidents: Sequence[Row], named: set[str]
) -> Iterator[tuple[Cause, Row, Row]]:
    """Each incident's leading failure, then its other failing checks: with their row and its."""
    assets = sorted(named.union(*map(asset_ids_of, incidents)))
    checks = {row["check_id"]: row for row in (read_checks(history, assets) if assets else [])}
    told = {incident["check_id"] for incident in incidents}
    roots = {incident["root_cause_asset_id"] for incident in incidents}
    for incident in incidents:
        # A table with an incident of its own has its checks told there.
        root, below = incident["root_cause_asset_id"], set(asset_ids_of(incident)) - roots
        name, detail = incident["root_cause_asset_name"], incident["detail"] or incident["state"]
        # The root may be an input whose code changed, above the table whose check found it.
        table = checks.get(incident["check_id"], {}).get("asset_id", root)
        cause = Cause(root, name, detail, incident["check_id"], incident["next_step"])
        yield cause, {**incident, "asset_id": table}, incident
        untold = (row for key, row in checks.items() if key not in told)
        failing = [row for row in untold if row["status"] in ("fail", "warn")]
        others = [row for row in failing if row["asset_id"] in (root, *named & below)]
        others += [] if named else [r for r in failing if r["asset_id"] in below][:_MOST_BELOW]
        for row in others:
            told.add(row["check_id"])
            detail = row["detail"] or row["check_label"]
            yield Cause(row["asset_id"], row["asset_name"], detail, row["check_id"]), row, incident


def _question(
    history: History,
    status: Mapping[str, Row],
    cause: Cause,
    table: str,
    incident: Row,
    privacy: Privacy,
) -> _Question:
    """With each kind of fault that the check has found since the incident opened, newest first."""
    results = history.rows(f"""
        select failing_rows, run_at,
            case when row_number() over (order by run_at desc) = 1 then baseline end as baseline
        from {history.relation(layout.RESULTS)}
        where check_id = {history.literal(cause.check_id)} and failing_rows is not null
        order by run_at desc limit 50""")
    faults: dict[object, FailingRows] = {}
    for result in results[:1] + [row for row in results if row["run_at"] >= incident["opened_at"]]:
        for fault in FailingRows.read(result["failing_rows"]).with_others:
            faults.setdefault(fault.kind, fault)
    periods = history.rows(
        f"select distinct period_start from {history.relation(layout.FINDINGS)}"
        f" where asset_id = {history.literal(table)} and status in ('fail', 'warn')"
    )
    parents = {key: items(row["parent_ids"]) for key, row in status.items()}
    above = reachable(parents, [table]) & status.keys()
    nearest_first = sorted(above, key=lambda key: (key not in parents[table], key))
    return _Question(
        cause,
        list(faults.values())[:_MOST_FAULTS],
        [row["period_start"] for row in periods],
        json.loads(results[0]["baseline"] or "{}").get("standing") or {},
        [status[key] for key in nearest_first[:_MOST_INPUTS] if status[key]["relation_identifier"]],
        privacy,
        _young_from(history, [table, *nearest_first[:_MOST_INPUTS]]),
    )


def _young_from(history: History, asset_ids: Sequence[str]) -> dict[str, datetime]:
    """By column, from which day its values have yet to settle, as these tables' checks learned."""
    results = history.rows(f"""
        select checked_at, baseline from {history.relation(layout.RESULTS)}
        where asset_id in ({", ".join(map(history.literal, asset_ids))})
            and baseline like '%"values:%'
        order by run_at desc limit 3""")
    return {
        name.partition(":")[2].lower(): row["checked_at"] - timedelta(days=age + 1)
        for row in reversed(results)
        for name, (age, _) in json.loads(row["baseline"])["measured"].get("maturing", {}).items()
    }


def _read_tables(options: DbtOptions, questions: Sequence[_Question]) -> None:
    """History may be kept apart, where the warehouse is out of reach. It still has much to say."""
    try:
        with open_warehouse(options) as warehouse:
            for question in questions:
                try:
                    _answer(warehouse, question)
                except PillarsError as error:
                    is_public = bool(question.privacy.manifests)
                    question.cause.table_problem = unquoted(str(error)) if is_public else str(error)
    except PillarsError as error:
        for question in questions:
            question.cause.table_problem = f"there is no connection to the warehouse. {error}"


def _answer(warehouse: Warehouse, question: _Question) -> None:
    cause, privacy = question.cause, question.privacy
    for place, fault in enumerate(question.faults):
        found = Evidence()
        if fault.metric == "changed_past":
            parts = [f"relation_{part}" for part in ("database", "schema", "identifier")]
            inputs = [warehouse.dialect.quoted(*(row[p] for p in parts)) for row in question.inputs]
            found = examine_past(warehouse, fault, question.record, inputs, privacy)
            fault = fault.in_whole_table
        start = fault.bad_periods[0][0] if fault.bad_periods else datetime.min
        maturing = [name for name, since in question.young_from.items() if start >= since]
        more = examine(warehouse, fault, question.known_bad, privacy, maturing)
        if sentences := [s for s in found.sentences + more.sentences if s not in cause.from_table]:
            when = "".join(f" on {fault.name_of(start)}" for start, _ in fault.bad_periods[:1])
            cause.from_table += [f"Another fault{when}:"] * bool(place) + sentences
        cause.segments = cause.segments or found.segments or more.segments
