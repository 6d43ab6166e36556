"""What history knows of the run that broke a table: whether its code changed, and whose rows."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
_BACKFILL = 5  # times the middle one of a table's earlier steps


@dataclass(frozen=True)
class Onset:
    """Where a failure began: the ends of the last run without it, and of the next."""

    history: History
    asset_id: str  # the check's own table, which may lie below the incident's root
    last_well: datetime | None
    broke_at: datetime

    def has_same_code(self) -> bool:
        """If it changed, the incident says how, and in which commit."""
        builds = self._recent([self.asset_id], "code, checksum", "checksum is not null")
        known = builds.get(self.asset_id, [])
        span = _since(known, self.last_well) if self.last_well else known[-2:] * bool(known[1:])
        codes = [json.loads(build["code"] or "{}") | {"": build["checksum"]} for build in span]
        return bool(codes) and not changed_parts(codes[0], codes[-1])

    def moved_parents(self, status: Mapping[str, Row]) -> str | None:
        """By the rows that dbt reported for a table that it builds whole, or a check counted."""
        parents = {key: items(row["parent_ids"]) for key, row in status.items()}
        above = sorted(reachable(parents, [self.asset_id]) & status.keys())
        whole = [key for key in above if status[key]["materialized"] in ("table", "seed")]
        is_total = "metric = 'total_rows' and in_window and partition_key is null"
        sizes = self._recent(above, "observed as row_count", f"{is_total} and observed >= 0", True)
        sizes |= self._recent(whole, "rows_affected as row_count", "rows_affected is not null")
        # A view has no size of its own, so what it reads stands in.
        nearest = reachable(parents, [self.asset_id], lambda key: key not in sizes) & sizes.keys()
        moves = sorted(
            (-abs(new - old) / max(old, 1), status[key]["asset_name"], old, new)
            for key in nearest
            for old, new in unusual_move(sizes[key], self.last_well)
        )
        moved = [f"{name} went from {old:,} to {new:,} rows" for _, name, old, new in moves]
        return f"In the same run {', and '.join(moved[:_MOST_PARENTS])}." if moved else None

    def _recent(
        self, ids: Sequence[str], selected: str, condition: str, of_findings: bool = False
    ) -> dict[str, list[Row]]:
        """Each asset's last builds or findings up to the failure, the oldest first."""
        history = self.history
        found: dict[str, list[Row]] = {}
        is_build = "asset_id = node_id and outcome in ('success', 'failed')"
        query = f"""
            select * from (
                select asset_id, run_at, {selected},
                    row_number() over (partition by asset_id order by run_at desc) as place
                from {history.relation(layout.FINDINGS if of_findings else layout.RESULTS)}
                where {condition} and {"true" if of_findings else is_build}
                    and asset_id in ({", ".join(map(history.literal, ids))})
                    and run_at <= {history.literal(self.broke_at)}
                    and load_id in ({counted_loads(history)})
            ) as ranked
            where place <= {_RECENT} order by run_at"""
        for row in history.rows(query) if ids else ():
            found.setdefault(row["asset_id"], []).append(row)
        return found


def find_onset(history: History, asset_id: str, check_id: str | None) -> Onset | None:
    """Of the check's fault of today, or else of the model's failure."""
    subject = "check_id" if check_id else "node_id"
    runs = history.rows(f"""
        select finished_at, outcome in ('fail', 'warn', 'error', 'failed') as has_failed,
            failing_rows, asset_id
        from {history.relation(layout.RESULTS)} as results
        join {history.relation(layout.LOADS)} as loads on loads.load_id = results.load_id
        where {subject} = {history.literal(check_id or asset_id)} and outcome <> 'skipped'
        order by run_at desc limit {_LONGEST_STREAK}""")
    broke, kind = None, None
    for run in runs:
        faults = FailingRows.read(run["failing_rows"]).with_others if run["failing_rows"] else []
        kinds = [fault.kind for fault in faults]
        # The day before, the same check may have failed for another reason.
        if run["has_failed"] and (not kind or not kinds or kind in kinds):
            broke, kind = run["finished_at"], kind or next(iter(kinds), None)
        elif broke:
            return Onset(history, runs[0]["asset_id"], run["finished_at"], broke)
    is_known = len(runs) < _LONGEST_STREAK
    return Onset(history, runs[0]["asset_id"], None, broke) if broke and is_known else None


def unusual_move(sizes: Sequence[Row], last_well: datetime | None) -> Iterator[tuple[int, int]]:
    """A table that grew as it has in other runs, or at first by little, has not changed."""
    if last_well and (span := _since(sizes, last_well))[1:]:
        counts = [int(size["row_count"]) for size in sizes]
        old, new = counts[-len(span)], counts[-1]
        steps = [after - before for before, after in pairwise(counts[: 1 - len(span)])]
        largest = max(_BACKFILL * median([*map(abs, steps)] or [0]), counts[0] / 4)
        usual = [step * (len(span) - 1) for step in steps if abs(step) <= largest]
        is_usual = any(0.5 <= (new - old) / step <= 2 for step in usual if step)
        is_slight = not usual and old < new < old * 1.1
        if new != old and not is_usual and not is_slight:
            yield old, new


def _since(facts: Sequence[Row], last_well: datetime) -> list[Row]:
    """From the last one before it was well, if there is one."""
    earlier = [fact for fact in facts if fact["run_at"] <= last_well]
    return list(facts[len(earlier) - 1 :]) if earlier else []
