"""Turns a pipeline's rows in the run log into runs like dbt's."""

import math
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
    pauses: dict[int, Series] = field(default_factory=dict)  # in minutes, before a success
    first_at: datetime = ALWAYS
    loaded_at: datetime | None = None  # the start of the last success that lacked no rows

    def take(self, row: LoggedRun, run: Build) -> Build | None:
        """The run, or None for one that leaves a failure standing."""
        self.first_at = run.run_at if self.logged_until == ALWAYS else self.first_at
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

    def judge_success(self, row: LoggedRun, run: Build) -> Oddity | None:
        """After runs that were missed or short, it may catch up on what they did not load."""
        # A pipeline that runs several times a day is compared with the same hour of other days.
        began_at, is_hourly = run.started_at or run.run_at, self.repeats > 0.4 * self.runs
        slot = began_at.hour if is_hourly else -1
        weekday = (row.batch_date or run.run_at).isoweekday()
        if self.loaded_at and began_at > self.loaded_at:
            pauses = self.pauses.setdefault(slot, Series())
            minutes = (began_at - self.loaded_at).total_seconds() / 60
            if usual := pauses.band(weekday):
                run.catches_up_on = max(round(minutes / max(usual.expected, 1)), 1)
            pauses.learn(minutes, weekday)
        rows, oddity = row.rows_loaded, None
        if rows is not None:
            series = self.volumes.setdefault(slot, Series())
            oddity = _judge_rows(series, rows, weekday, run.catches_up_on)
        if not (oddity and (rows or 0) < (oddity.expected or 0)):
            self.loaded_at = began_at
        return oddity

    def has_replaced(self, other: "Pipeline") -> bool:
        """Whether it began after the other's last run, and loads all of its tables."""
        has_taken_over = bool(other.tables) and {*other.tables} <= {*self.tables}
        return has_taken_over and other.logged_until < self.first_at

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


def _judge_rows(series: Series, rows: int, weekday: int, most_runs: int) -> Oddity | None:
    """The series then learns them. They may be those of up to `most_runs` usual runs."""
    band, is_outage = series.band(weekday), series.is_outage(rows, weekday)
    is_early_zero = rows == 0 and weekday not in series.weekdays
    if band and band.high < rows <= band.high * most_runs:
        return None
    if not is_outage:
        series.learn(rows, weekday)
    if not band or is_early_zero:
        return None
    by_chance = 3 * math.sqrt(abs(band.expected) + 1)
    is_off = not band.low <= rows <= band.high and abs(rows - band.expected) > by_chance
    sentence = f"The run loaded {counted(rows, 'row')}; expected about {band.expected:,.0f}."
    return Oddity("volume", band.expected, sentence) if is_off or is_outage else None
