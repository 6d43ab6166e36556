"""Turns a pipeline's rows in the run log into runs like dbt's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from pillars.state.builds import Oddity
from pillars.state.events import Build, LoggedRun
from pillars.state.model import ALWAYS, Status
from pillars.state.usual import Series
from pillars.text.terminal import counted


@dataclass
class Pipeline:
    logged_until: datetime = ALWAYS
    tables: list[str] = field(default_factory=list)
    last_batch: date | None = None
    succeeded_batch: date = date.min
    failed_batch: date = date.min
    failed_at: datetime = ALWAYS
    failed_tables: list[str] = field(default_factory=list)  # in that batch
    runs: int = 0
    repeats: int = 0  # the runs that had the batch of the one before
    volumes: dict[int, Series] = field(default_factory=dict)

    def take(self, row: LoggedRun, run: Build) -> Build | None:
        """The run, or None for one that leaves a failure standing."""
        self.logged_until = max(self.logged_until, run.run_at)
        table, batch = row.target_table, row.batch_date
        if table and table not in self.tables:
            self.tables.append(table)
        if run.outcome is Status.RUNNING:
            return run
        is_retry = batch is not None and batch == self.last_batch
        self.last_batch = batch
        self.runs += 1
        self.repeats += is_retry
        if run.outcome is Status.FAILED:
            self.failed_at = max(self.failed_at, run.run_at)
        if batch and not self._settles(batch, table, run.outcome):
            return None
        if run.run_at < self.failed_at:  # its row was written late
            return None
        start, end = run.started_at, row.finished_at
        seconds = (end - start).total_seconds() if start and end else None
        return replace(run, is_retry=is_retry, duration_seconds=seconds)

    def judge_volume(self, row: LoggedRun, run: Build) -> Iterator[Oddity]:
        rows = row.rows_loaded
        if run.outcome is not Status.SUCCESS or rows is None:
            return
        # A pipeline that runs several times a day is compared with the same hour of other days.
        is_hourly = self.repeats > 0.4 * self.runs
        slot = (run.started_at or run.run_at).hour if is_hourly else -1
        series = self.volumes.setdefault(slot, Series())
        weekday = (row.batch_date or run.run_at).isoweekday()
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

    def _settles(self, batch: date, table: str | None, outcome: Status) -> bool:
        """A success does not mend a failure of a later batch, nor of another table in its own."""
        if outcome is Status.FAILED and batch >= self.failed_batch:
            others = self.failed_tables if batch == self.failed_batch else []
            self.failed_batch = batch
            self.failed_tables = sorted({*others, *filter(None, [table])})
        if outcome is not Status.SUCCESS:
            return True
        self.succeeded_batch = max(self.succeeded_batch, batch)
        if batch == self.failed_batch and table in self.failed_tables:
            self.failed_tables.remove(table)
        is_incomplete = batch == self.failed_batch and bool(self.failed_tables)
        return not is_incomplete and self.succeeded_batch >= self.failed_batch
