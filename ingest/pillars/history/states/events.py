"""Reads facts back as events, in the order of their times."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from pillars.history import layout
from pillars.history.batches import batches
from pillars.history.layout import DECISIONS, INCIDENT_IDS, LOGGED_RUNS, NODES, REBUILDS, RESULTS
from pillars.history.markers import counted_loads, counted_markers
from pillars.history.node_changes import BEFORE_ANY_MANIFEST
from pillars.history.states import records
from pillars.history.store import History, Row
from pillars.state.events import Decision, Event, Naming, in_order

_KINDS = "('manifest', 'run_results', 'sources', 'rebuilds', 'crash')"
_TIME = "coalesce(ordered_at, finished_at)"
_RESULTS_PER_QUERY = 50_000
_UNREAD = {"baseline", "symptoms", "failing_periods", "failing_rows"}


def count_until(history: History, balance: Row | None, times: Sequence[datetime]) -> list[int]:
    """How many facts beyond the balance are no later than each time. A late file changes that."""
    since = history.literal(balance["finished_at"] if balance else BEFORE_ANY_MANIFEST)
    counts = (
        f"count(case when happened_at <= {history.literal(time)} then 1 end) as until_{place}"
        for place, time in enumerate(times)
    )
    (row,) = history.rows(f"""
        select {", ".join(counts)}
        from (
            select {_TIME} as happened_at from {counted_markers(history)}
            where kind in {_KINDS} and ({_TIME} > {since} or {_is_stored_after(history, balance)})
            union all
            select effective_at from {history.relation(DECISIONS)} where effective_at > {since}
            union all
            select effective_at from {history.relation(LOGGED_RUNS)} where effective_at > {since}
        ) as facts""")
    return [int(count) for count in row.values()]


class Facts:
    def __init__(self, history: History, since: datetime, balance: Row | None = None) -> None:
        """Those after `since`, and any older ones that were stored after the `balance`."""
        self._history, self._since = history, history.literal(max(since, BEFORE_ANY_MANIFEST))
        self.markers = history.rows(f"""
            select * from {counted_markers(history)}
            where kind in {_KINDS}
                and ({_TIME} > {self._since} or {_is_stored_after(history, balance)})
            order by {_TIME}, invocation_id""")
        self._decisions = self._after(DECISIONS, "decided_at, decision_id, kind")
        self._logged = self._after(LOGGED_RUNS, "run_at, outcome <> 'running', outcome, asset_id")
        self.count = len(self.markers) + len(self._decisions) + len(self._logged)
        self.incomplete_ids: list[str] = []  # the runs that lack some of their results

    def events(self, defined_at: datetime) -> Iterator[Event]:
        """`defined_at` is the time of the last manifest that state has seen."""
        return heapq.merge(
            (records.definitions_from(*manifest) for manifest in self.node_rows(defined_at)),
            (records.run_from(*run) for run in self.run_rows()),
            self.logged_runs(),
            self._said(),
            self._namings(),
            key=in_order,
        )

    def node_rows(self, since: datetime) -> list[tuple[datetime, list[Row]]]:
        """Each manifest's time, with the nodes that it changed."""
        history = self._history
        manifests = [row["finished_at"] for row in self.markers if row["kind"] == "manifest"]
        rows: dict[datetime, list[Row]] = defaultdict(list)
        rows.update((at, []) for at in manifests if at > since)
        query = f"""
            select * from {history.relation(NODES)}
            where defined_at > {history.literal(max(since, BEFORE_ANY_MANIFEST))}
                and defined_at <= {history.literal(max(manifests, default=BEFORE_ANY_MANIFEST))}
                and load_id in ({counted_loads(history)})
            order by load_id, node_id"""
        for row in history.rows(query) if manifests else ():
            rows[row["defined_at"]].append(row)
        return sorted(rows.items())

    def run_rows(self, columns: Iterable[str] = ()) -> Iterator[tuple[Row, list[Row], list[Row]]]:
        """Each run's marker, results and rebuilds."""
        wanted = [name for name in layout.tables()[RESULTS] if name not in _UNREAD]
        runs = [row for row in self.markers if row["kind"] != "manifest"]
        for markers in batches(
            runs, lambda row: max(row["result_count"] or 0, 50), _RESULTS_PER_QUERY
        ):
            results = self._rows_of(RESULTS, [*wanted, *columns], markers, "node_id")
            replaced = [row for row in markers if row["kind"] == "rebuilds"]
            rebuilds = self._rows_of(REBUILDS, ["*"], replaced, "asset_id")
            for row in markers:
                if len(results[row["load_id"]]) < (row["result_count"] or 0):
                    self.incomplete_ids.append(row["invocation_id"])
                yield row, results[row["load_id"]], rebuilds[row["load_id"]]

    def logged_runs(self) -> Iterator[Event]:
        # Without a lock, two commands may have stored the same row.
        distinct = {(row["effective_at"], row["entry_id"]): row for row in self._logged}
        return map(records.logged_run_from, distinct.values())

    def _said(self) -> Iterator[Decision]:
        key = itemgetter("effective_at", "decision_id")
        for (at, _), group in groupby(sorted(self._decisions, key=key), key):
            yield records.decision_from(at, list(group))

    def _namings(self) -> Iterator[Naming]:
        for row in self._history.rows(f"""
            select * from {self._history.relation(INCIDENT_IDS)}
            where effective_at >= {self._since} order by effective_at, written_at"""):
            yield Naming(row["effective_at"], row["incident_id"], row["subject"])

    def _after(self, table: str, order: str) -> list[Row]:
        return self._history.rows(f"""
            select * from {self._history.relation(table)}
            where effective_at > {self._since} order by effective_at, {order}""")

    def _rows_of(
        self, table: str, columns: list[str], markers: list[Row], key: str
    ) -> dict[str, list[Row]]:
        history = self._history
        ids = sorted(history.literal(row["load_id"]) for row in markers)
        found: dict[str, list[Row]] = defaultdict(list)
        if ids:
            # The bound lets the database skip whole blocks of older rows.
            for row in history.rows(f"""
                select {", ".join(columns)} from {history.relation(table)}
                where load_id >= {min(ids)} and load_id in ({", ".join(ids)})"""):
                found[row["load_id"]].append(row)
        for rows in found.values():
            rows.sort(key=lambda row: row[key])
        return found


def _is_stored_after(history: History, balance: Row | None) -> str:
    return f"loaded_at > {history.literal(balance['loaded_at'])}" if balance else "false"
