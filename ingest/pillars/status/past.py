"""What history knows of the run that broke a table: whose SQL changed, and which parents did."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from pillars.dbt.artifacts.graph import reachable
from pillars.history import History, layout
from pillars.history.markers import counted_loads
from pillars.state.wording import sql_changed
from pillars.status.assets import Row, items

_RECENT = 30  # builds or counts of each table
_LONGEST_STREAK = 5000
_MOST_PARENTS = 3
_SAME_RUN = "In the same run"


def from_history(
    history: History, status: Mapping[str, Row], asset_id: str, check_id: str | None
) -> list[str]:
    last_well, at = _break(history, asset_id, check_id)
    if not at or asset_id not in status:
        return []
    parents = {key: items(row["parent_ids"]) for key, row in status.items()}
    lineage = [asset_id, *sorted(reachable(parents, [asset_id]) & status.keys())]
    builds = _builds(history, lineage, at)
    sentences = []
    for key in lineage:
        files = [build for build in builds.get(key, []) if build["checksum"]]
        if not (span := _since(files, last_well, is_own=key == asset_id)):
            continue
        edits = [build for build in span if build["checksum"] != span[0]["checksum"]]
        if edits and edits[-1] is span[-1]:
            whose = "Its" if key == asset_id else f"{status[key]['asset_name']}'s"
            sentences.append(sql_changed(whose, edits[0]["git_commit"]))
        elif key == asset_id:
            sentences.append("Its SQL did not change.")

    sizes = _sizes(history, lineage[1:], builds, at)
    # A view has no size of its own, so what it reads stands in.
    nearest = reachable(parents, [asset_id], lambda key: key not in sizes) & sizes.keys()
    moves = sorted(
        (-abs(new - old) / max(old, 1), status[key]["asset_name"], old, new)
        for key in nearest
        for old, new in unusual_move(sizes[key], last_well)
    )
    if told := [f"{name} went from {old:,} to {new:,} rows" for _, name, old, new in moves]:
        sentences.append(f"{_SAME_RUN} {', and '.join(told[:_MOST_PARENTS])}.")
    return sentences


def moved_parents(history: History, status: Mapping[str, Row], incident: Row) -> list[str]:
    """The part that an incident's own detail lacks."""
    told = from_history(history, status, incident["root_cause_asset_id"], incident["check_id"])
    return [sentence for sentence in told if sentence.startswith(_SAME_RUN)]


def _since(facts: Sequence[Row], last_well: datetime | None, is_own: bool = False) -> list[Row]:
    """From the last one before it was well, if any came after. Else only its own last two tell."""
    if not last_well:
        return list(facts[-2:]) if is_own and facts[1:] else []
    earlier = [fact for fact in facts if fact["run_at"] <= last_well]
    span = list(facts[len(earlier) - 1 :]) if earlier else []
    return span if is_own or span[1:] else []


def unusual_move(sizes: Sequence[Row], last_well: datetime | None) -> Iterator[tuple[int, int]]:
    """A table that grew about as it did the time before, or at first by little, has not changed."""
    if span := _since(sizes, last_well):
        counts = [int(size["row_count"]) for size in sizes]
        old, new = counts[-len(span)], counts[-1]
        before = counts[max(len(counts) - len(span) - 1, 0)]
        usual = (old - before) * (len(span) - 1)
        is_usual = usual / 2 <= new - old <= usual * 2
        if not is_usual and new != old and (counts[: -len(span)] or not old < new < old * 1.1):
            yield old, new


def _break(
    history: History, asset_id: str, check_id: str | None
) -> tuple[datetime | None, datetime | None]:
    """The ends of two runs: the last in which it was well, and the next, in which it failed."""
    subject = "check_id" if check_id else "node_id"
    runs = history.rows(f"""
        select finished_at, outcome in ('fail', 'warn', 'error', 'failed') as has_failed
        from {history.relation(layout.RESULTS)} as results
        join {history.relation(layout.LOADS)} as loads on loads.load_id = results.load_id
        where {subject} = {history.literal(check_id or asset_id)} and outcome <> 'skipped'
        order by run_at desc limit {_LONGEST_STREAK}""")
    broke = None
    for run in runs:
        if run["has_failed"]:
            broke = run["finished_at"]
        elif broke:
            return run["finished_at"], broke
    return None, broke if len(runs) < _LONGEST_STREAK else None


def _builds(history: History, ids: Sequence[str], at: datetime) -> dict[str, list[Row]]:
    return _recent(
        history,
        f"""select asset_id, run_at, checksum, git_commit,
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
