"""Turns a pipeline's rows in the run log into runs like dbt's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zlib import crc32

from pillars.state.events import Row
from pillars.state.faults import ALWAYS
from pillars.state.runs import Oddity
from pillars.state.usual import Series
from pillars.text.terminal import counted

# A row may be written a little after rows with a later time.
OVERLAP = timedelta(hours=1)
MOST_ROWS = 2000  # that are read of each pipeline, the newest


@dataclass
class Pipeline:
    logged_until: datetime = ALWAYS
    seen: dict[str, datetime] = field(default_factory=dict)  # the rows within OVERLAP of that
    tables: list[str] = field(default_factory=list)
    last_batch: date | None = None
    succeeded_batch: date = date.min
    failed_batch: date = date.min
    failed_tables: list[str] = field(default_factory=list)  # in that batch
    runs: int = 0
    repeats: int = 0  # the runs that had the batch of the one before
    volumes: dict[int, Series] = field(default_factory=dict)

    def is_new(self, row: Row) -> bool:
        is_recent = self.logged_until - row["run_at"] <= OVERLAP
        return bool(is_recent and _digest(row) not in self.seen)

    def take(self, row: Row) -> Row | None:
        """The run, or None for a success that leaves a failure standing."""
        self.logged_until = max(self.logged_until, row["run_at"])
        self.seen[_digest(row)] = row["run_at"]
        while self.logged_until - self.seen[oldest := next(iter(self.seen))] > OVERLAP:
            del self.seen[oldest]
        table, batch, outcome = row["target_table"], row["batch_date"], row["outcome"]
        if table and table not in self.tables:
            self.tables.append(table)
        if outcome == "running":
            return row
        is_retry = batch is not None and batch == self.last_batch
        self.last_batch = batch
        self.runs += 1
        self.repeats += is_retry
        if batch and not self._settles(batch, table, outcome):
            return None
        start, end = row["started_at"], row["finished_at"]
        seconds = (end - start).total_seconds() if start and end else None
        return {**row, "is_retry": is_retry, "duration_seconds": seconds}

    def judge_volume(self, row: Row) -> Iterator[Oddity]:
        rows = row["rows_loaded"]
        if row["outcome"] != "success" or rows is None:
            return
        # A pipeline that runs several times a day is compared with the same hour of other days.
        is_hourly = self.repeats > 0.4 * self.runs
        slot = (row["started_at"] or row["run_at"]).hour if is_hourly else -1
        series = self.volumes.setdefault(slot, Series())
        weekday = (row["batch_date"] or row["run_at"]).isoweekday()
        band, is_outage = series.band(weekday), series.is_outage(rows, weekday)
        is_early_zero = rows == 0 and weekday not in series.weekdays
        if band and not is_early_zero:
            by_chance = 3 * math.sqrt(abs(band.expected) + 1)
            is_off = not band.low <= rows <= band.high and abs(rows - band.expected) > by_chance
            if is_off or is_outage:
                sentence = (
                    f"The run loaded {counted(rows, 'row')}; expected about {band.expected:,.0f}."
                )
                yield Oddity("volume", band.expected, sentence)
        if not is_outage:
            series.learn(rows, weekday)

    def _settles(self, batch: date, table: str | None, outcome: str) -> bool:
        """A success does not mend a failure of a later batch, nor of another table in its own."""
        if outcome == "failed" and batch >= self.failed_batch:
            others = self.failed_tables if batch == self.failed_batch else []
            self.failed_batch = batch
            self.failed_tables = sorted({*others, *filter(None, [table])})
        if outcome != "success":
            return True
        self.succeeded_batch = max(self.succeeded_batch, batch)
        if batch == self.failed_batch and table in self.failed_tables:
            self.failed_tables.remove(table)
        is_incomplete = batch == self.failed_batch and bool(self.failed_tables)
        return not is_incomplete and self.succeeded_batch >= self.failed_batch


def _digest(row: Row) -> str:
    told = [str(row[name]) for name in ("run_at", "batch_date", "target_table", "status")]
    return f"{crc32(' '.join(told).encode()):x}"
