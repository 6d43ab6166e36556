"""Stores manifests and runs, each once, and whole or not at all.

Rows go first and markers last, so this holds even where there are no transactions. However many
loads there are, each table is written once.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pillars.dbt.artifacts.manifest import Manifest
from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.values import Row
from pillars.history import layout
from pillars.history.finding_changes import FindingChanges
from pillars.history.markers import Key, already_stored, counted_loads, new_load_id
from pillars.history.node_changes import NodeChanges
from pillars.history.store import History
from pillars.text.clock import now

Load = Manifest | Run

_MOST_SKEW = timedelta(minutes=15)


def _key_of(load: Load) -> Key:
    if isinstance(load, Manifest):
        return load.artifact.invocation_id, "manifest"
    return load.marker["invocation_id"], load.marker["kind"]


def store(history: History, loads: Sequence[Load], project_name: str) -> list[Load]:
    """Returns those that were new."""
    with history.exclusively():
        known = already_stored(history, (_key_of(load)[0] for load in loads))
        new = {_key_of(load): load for load in loads if _key_of(load) not in known}
        if not new:
            return []
        history.refuse_foreign_history(project_name)
        newest_manifest, newest_run = _newest(history)
        runs = sorted(
            (load for load in new.values() if isinstance(load, Run)),
            key=lambda run: run.marker["finished_at"],
        )
        _correct_clocks(runs, newest_run)
        manifests = [load for load in new.values() if isinstance(load, Manifest)]
        out_of_order = bool(
            newest_run and any(run.marker["started_at"] < newest_run for run in runs)
        )
        rows = _rows(history, manifests, runs, newest_manifest, out_of_order)
        markers = rows.pop(layout.LOADS)
        for table, content in rows.items():
            history.append(table, content)

        # Without a lock, another writer may have finished the same file in the meantime.
        known = already_stored(history, (invocation_id for invocation_id, _ in new))
        stamp = {
            "project_name": project_name,
            "format_version": layout.format_version(),
            "loaded_at": now(),
        }
        history.append(
            layout.LOADS,
            [row | stamp for row in markers if (row["invocation_id"], row["kind"]) not in known],
        )
    return [load for key, load in new.items() if key not in known]


def _correct_clocks(runs: list[Run], newest_run: datetime | None) -> None:
    """A runner whose clock is fast must not hide the runs that really follow it.

    A run that ends in the future is counted as ending now. Where the newest stored run lies in the
    future, its runner stored it too, and a run that has just ended is counted after it.
    """
    at, markers = now(), [run.marker for run in runs]
    early = [marker for marker in markers if marker["finished_at"] > at]
    shift = at - early[-1]["finished_at"] if early else timedelta()
    if newest_run and newest_run > at:
        early = [marker for marker in markers if marker["finished_at"] > at - _MOST_SKEW]
        starts = (marker["started_at"] for marker in early)
        shift = max(newest_run - min(starts, default=at) + timedelta(seconds=1), timedelta())
    for marker in early:
        marker["ordered_at"] = marker["finished_at"] + shift


def _newest(history: History) -> tuple[datetime | None, datetime | None]:
    """When the newest stored manifest was written, and when the newest stored run ended."""
    (stored,) = history.rows(f"""
        select
            max(case when kind = 'manifest' then manifest_generated_at end) as manifest,
            max(case when kind in ('run_results', 'sources')
                then coalesce(ordered_at, finished_at) end) as run
        from {history.relation(layout.LOADS)}
        where load_id in ({counted_loads(history)})""")
    return stored["manifest"], stored["run"]


def _rows(
    history: History,
    manifests: list[Manifest],
    runs: list[Run],
    newest_manifest: datetime | None,
    out_of_order: bool,
) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {
        table: []
        for table in (layout.NODES, layout.FINDINGS, layout.RESULTS, layout.REBUILDS, layout.LOADS)
    }

    def add(load_id: str, table: str, content: list[Row]) -> None:
        for row in content:
            row["load_id"] = load_id
        rows[table] += content

    nodes = NodeChanges(history, newest_manifest)
    for manifest in sorted(manifests, key=lambda manifest: manifest.artifact.generated_at):
        load_id = new_load_id()
        add(load_id, layout.NODES, nodes.from_manifest(manifest))
        add(load_id, layout.LOADS, [_manifest_marker(manifest)])
    # A manifest that was stored before has been read anew, with the ids that it proposes.
    assigned = set(map(id, manifests))
    for run in runs:
        if run.manifest and id(run.manifest) not in assigned:
            assigned.add(id(run.manifest))
            nodes.assign_check_ids(run.manifest)
        nodes.credit(run)
    findings = FindingChanges(
        history, [pair for run in runs for pair in run.payloads], out_of_order
    )
    for run in runs:
        load_id = new_load_id()
        add(load_id, layout.NODES, nodes.from_results(run.results))
        for result, payload in run.payloads:
            add(load_id, layout.FINDINGS, findings.from_payload(result, payload))
        add(load_id, layout.RESULTS, run.results)
        add(load_id, layout.REBUILDS, run.rebuilds)
        add(load_id, layout.LOADS, [run.marker])
    return rows


def _manifest_marker(manifest: Manifest) -> Row:
    at = manifest.artifact.generated_at
    return {
        "invocation_id": manifest.artifact.invocation_id,
        "kind": "manifest",
        "dbt_version": manifest.dbt_version,
        "started_at": at,
        "finished_at": at,
        "manifest_generated_at": at,
    }
