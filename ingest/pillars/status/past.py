"""What history knows of the run that broke a table: whose code changed, and whose rows."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median

from pillars.dbt.artifacts.code import changed_parts
from pillars.dbt.artifacts.graph import reachable
from pillars.history import History, layout
from pillars.history.markers import counted_loads
from pillars.status.assets import Row, items
from pillars.status.failing_rows import FailingRows

_RECENT = 30  # builds or counts of each table
_LONGEST_STREAK = 5000
_MOST_PARENTS = 3
SAME_RUN = "In the same run"
_BACKFILL = 5  # times the middle one of a table's earlier steps


def from_history(
    history: History, status: Mapping[str, Row], asset_id: str, check_id: str | None, told: str
) -> list[str]:
    """Of the check's own table, which may lie below the root. `told` is said already."""
    runs = _runs(history, asset_id, check_id)
    asset_id = runs[0]["asset_id"] if runs else asset_id
    last_well, at = _break(runs)
    if not at or asset_id not in status:
        return []
    parents = {key: items(row["parent_ids"]) for key, row in status.items()}
    lineage = [asset_id, *sorted(reachable(parents, [asset_id]) & status.keys())]
    builds = _builds(history, lineage, at)
    sentences: list[str] = []
    above: list[str] = []
    for key in lineage:
        known = [build for build in builds.get(key, []) if build["checksum"]]
        if not (span := _since(known, last_well, is_own=key == asset_id)):
            continue
        if parts := _changed(span[0], span[-1], key):
            whose = "Its" if key == asset_id else f"{status[key]['asset_name']}'s"
            commit = next(b["git_commit"] for b in span if _changed(span[0], b, key))
            where = f" (commit {commit[:7]}{commit[40:]})" if commit else ""
            what = f"{' and '.join(parts[:3])} changed in the run that broke it{where}."
            (sentences if key == asset_id else above).extend(
                [f"{whose} {what}"] * (what not in told)
            )
        elif key == asset_id and not key.startswith("seed.") and " changed earlier" not in told:
            sentences.append("Its SQL did not change.")

    sizes = _sizes(history, lineage[1:], builds, at)
    # A view has no size of its own, so what it reads stands in.
    nearest = reachable(parents, [asset_id], lambda key: key not in sizes) & sizes.keys()
    moves = sorted(
        (-abs(new - old) / max(old, 1), status[key]["asset_name"], old, new)
        for key in nearest
        for old, new in unusual_move(sizes[key], last_well)
    )
    if moved := [f"{name} went from {old:,} to {new:,} rows" for _, name, old, new in moves]:
        sentences.append(f"{SAME_RUN} {', and '.join(moved[:_MOST_PARENTS])}.")
    return sentences + above


def unusual_move(sizes: Sequence[Row], last_well: datetime | None) -> Iterator[tuple[int, int]]:
    """A table that grew as it has in other runs, or at first by little, has not changed."""
    if span := _since(sizes, last_well):
        counts = [int(size["row_count"]) for size in sizes]
        old, new = counts[-len(span)], counts[-1]
        steps = [after - before for before, after in pairwise(counts[: 1 - len(span)])]
        largest = max(_BACKFILL * median([*map(abs, steps)] or [0]), counts[0] / 4)
        usual = [step * (len(span) - 1) for step in steps if abs(step) <= largest]
        is_usual = any(0.5 <= (new - old) / step <= 2 for step in usual if step)
        is_slight = not usual and old < new < old * 1.1
        if new != old and not is_usual and not is_slight:
            yield old, new


def _changed(before: Row, after: Row, node_id: str) -> list[str]:
    if before["code"] and after["code"]:
        return changed_parts(json.loads(before["code"]), json.loads(after["code"]))
    own = "file" if node_id.startswith("seed.") else "SQL"
    return [own] * (before["checksum"] != after["checksum"])


def _since(facts: Sequence[Row], last_well: datetime | None, is_own: bool = False) -> list[Row]:
    """From the last one before it was well, if any came after. Else only its own last two tell."""
    if not last_well:
        return list(facts[-2:]) if is_own and facts[1:] else []
    earlier = [fact for fact in facts if fact["run_at"] <= last_well]
    span = list(facts[len(earlier) - 1 :]) if earlier else []
    return span if is_own or span[1:] else []


def _runs(history: History, asset_id: str, check_id: str | None) -> Sequence[Row]:
    """Those of the check, or else of the model, the newest first."""
    subject = "check_id" if check_id else "node_id"
    return history.rows(f"""
        select finished_at, outcome in ('fail', 'warn', 'error', 'failed') as has_failed,
            failing_rows, asset_id
        from {history.relation(layout.RESULTS)} as results
        join {history.relation(layout.LOADS)} as loads on loads.load_id = results.load_id
        where {subject} = {history.literal(check_id or asset_id)} and outcome <> 'skipped'
        order by run_at desc limit {_LONGEST_STREAK}""")


def _break(runs: Sequence[Row]) -> tuple[datetime | None, datetime | None]:
    """The ends of two runs: the last without today's fault, and the next, which had it."""
    broke, kind = None, None
    for run in runs:
        faults = FailingRows.read(run["failing_rows"]).with_others if run["failing_rows"] else []
        kinds = [fault.kind for fault in faults]
        # The day before, the same check may have failed for another reason.
        if run["has_failed"] and (not kind or not kinds or kind in kinds):
            broke, kind = run["finished_at"], kind or next(iter(kinds), None)
        elif broke:
            return run["finished_at"], broke
    return None, broke if len(runs) < _LONGEST_STREAK else None


def _builds(history: History, ids: Sequence[str], at: datetime) -> dict[str, list[Row]]:
    return _recent(
        history,
        f"""select asset_id, run_at, checksum, code, git_commit,
                case when outcome = 'success' then rows_affected end as row_count
            from {history.relation(layout.RESULTS)} as results
            join {history.relation(layout.LOADS)} as loads on loads.load_id = results.load_id
            where asset_id = node_id and outcome in ('success', 'failed')""",
        ids,
        at,
    )


def _sizes(
    history: History, ids: Sequence[str], builds: Mapping[str, list[Row]], at: datetime
) -> dict[str, list[Row]]:
    """As dbt reported them for a table that it builds whole, or else as a check counted them."""
    if not ids:
        return {}
    counted = f"""select asset_id, run_at, observed as row_count
        from {history.relation(layout.FINDINGS)}
        where metric = 'total_rows' and in_window and partition_key is null and observed >= 0
            and load_id in ({counted_loads(history)})"""
    defined = f"""select node_id as asset_id, defined_at as run_at, materialized
        from {history.relation(layout.NODES)}"""
    sizes = _recent(history, counted, ids, at)
    for key, definitions in _recent(history, defined, ids, at).items():
        reported = [build for build in builds.get(key, []) if build["row_count"] is not None]
        if reported and definitions[-1]["materialized"] in ("table", "seed"):
            sizes[key] = reported
    return sizes


def _recent(history: History, query: str, ids: Sequence[str], at: datetime) -> dict[str, list[Row]]:
    """The query's last rows of each asset up to that time, the oldest first."""
    found: dict[str, list[Row]] = {}
    for row in history.rows(f"""
        select * from (
            select *, row_number() over (partition by asset_id order by run_at desc) as place
            from ({query}) as facts
            where asset_id in ({", ".join(map(history.literal, ids))})
                and run_at <= {history.literal(at)}
        ) as ranked
        where place <= {_RECENT} order by run_at"""):
        found.setdefault(row["asset_id"], []).append(row)
    return found
