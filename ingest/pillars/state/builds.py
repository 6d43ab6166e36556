"""What is remembered of an asset's builds, and what is wrong with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pillars.dbt.artifacts.code import Code
from pillars.state import wording
from pillars.state.acceptances import covers_finding, covers_run
from pillars.state.events import Build
from pillars.state.model import (
    ALWAYS,
    TOO_FEW_ROWS,
    Acceptance,
    Asset,
    Change,
    Clock,
    Fault,
    FaultKind,
    Finding,
    Grade,
    Onset,
    Pillar,
    Status,
    to_the_second,
)
from pillars.state.schedules import Successes
from pillars.state.settings import Settings
from pillars.state.usual import longest_usual

_DURATIONS = 7  # with which a run is compared
_MOST_RETRIES = 7
# Too few runs to know what is usual do not excuse one that never ends.
_LONGEST_FIRST_RUN = 86400


@dataclass
class Oddity:
    kind: str  # duration or volume
    expected: float | None
    sentence: str


@dataclass
class BuildRecord:
    last: Build | None = None  # that has ended
    running: Build | None = None
    successes: Successes = field(default_factory=Successes)
    earlier_successes: Successes | None = None  # under its old name, until it has one of its own
    durations: list[float] = field(default_factory=list)
    oddities: list[Oddity] = field(default_factory=list)  # of the last success
    retries: int = 0
    streak: Onset | None = None  # from the first run that was not well, until one is
    failed_batches: dict[datetime, Onset] = field(default_factory=dict)
    rebuilt_at: datetime = ALWAYS  # when dbt replaced its rows, or may have
    attempted_at: datetime | None = None  # or tried to
    is_interrupted: bool = False  # by a run that was killed, and it has not been checked since
    # These are when the command began, so that all builds of one command have one time.
    read_inputs_at: datetime = ALWAYS
    built_at: datetime = ALWAYS
    refreshed_at: datetime = ALWAYS  # when all of its rows were built anew
    built_batches: list[datetime] = field(default_factory=list)  # by the last build
    restated_at: datetime = ALWAYS  # when its past last changed by a repair, or as was accepted
    mended_at: datetime = ALWAYS  # when it last mended a fault of which it was the cause
    selections: list[str] = field(default_factory=list)  # of the last jobs that built it
    code: Code = field(default_factory=dict)
    intentions: list[str] = field(default_factory=list)  # its last values of `intended`
    changes: list[Change] = field(default_factory=list)  # the last that have reached it
    unrefreshed: list[Change] = field(default_factory=list)  # that its old rows still lack

    def take(
        self, run: Build, asset: Asset, settings: Settings, oddities: Sequence[Oddity] = ()
    ) -> None:
        at = run.run_at
        opening = run.invocation_id or to_the_second(run.started_at or at)
        onset = Onset(since=at, opening=opening, noticed_at=at)
        if run.outcome is Status.RUNNING:
            self.running = run
            return
        if self.running and self.running.run_at <= (run.started_at or at):
            self.running = None
        follows_failure = bool(self.last and self.last.outcome is Status.FAILED)
        self.retries = min(self.retries + follows_failure, _MOST_RETRIES) if run.is_retry else 0
        self.last = replace(run, code={}, failed_batches=[], built_batches=[])
        self._take_batches(run, onset)

        if run.outcome is Status.SUCCESS:
            was_odd = bool(self.oddities) and self.streak is not None
            self.oddities = [*self._slowness(run, asset), *oddities]
            self.successes, self.earlier_successes = self.earlier_successes or self.successes, None
            self.successes.add(at)
            if not (self.oddities and was_odd):
                self.streak = onset if self.oddities else None
        elif run.outcome in (Status.FAILED, Status.SKIPPED):
            if (due := self.due_at(asset, settings)) and due < at:
                onset = Onset(since=due, opening=to_the_second(due), noticed_at=at)
            self.streak = self.streak or onset
        elif not self.oddities:
            self.streak = None

    def due_at(self, asset: Asset, settings: Settings) -> datetime | None:
        last = self.successes.last
        return last and self.successes.due_after(last, asset, settings)

    def slow_after(self, asset: Asset) -> float:
        """The seconds after which a run in progress is slow."""
        band = longest_usual(self.durations)
        limits = filter(None, [asset.max_duration_seconds, band and band.high])
        return min(limits, default=_LONGEST_FIRST_RUN)

    def slow_at(self, asset: Asset) -> datetime | None:
        running = self.running
        return running.run_at + timedelta(seconds=self.slow_after(asset)) if running else None

    def fault(
        self, asset: Asset, acceptances: Sequence[Acceptance], due: datetime | None, clock: Clock
    ) -> Fault | None:
        """What is wrong with its runs, unless that is accepted. `due` is its next success."""
        last = self.last or self.running
        batches = self._standing_batches(acceptances) if self.failed_batches else []
        trouble = last and self._trouble(last, asset, batches, due, clock)
        if not last or not trouble or any(covers_run(one, *trouble[:2]) for one in acceptances):
            return None
        status, detail, onset = trouble
        streaks = [self.failed_batches[batch.period] for batch in batches if batch.period]
        onset = onset or min(filter(None, [*streaks, self.streak]), key=lambda one: one.since)
        return Fault(
            fault_id=f"{asset.node_id}@{onset.opening}",
            asset_id=asset.node_id,
            kind=FaultKind.RUN,
            pillar=Pillar.PIPELINE,
            status=status,
            detail=detail,
            is_severe=status is not Status.DEGRADED,
            grade=Grade.WRONG if batches else Grade.UNUSUAL,
            symptom=TOO_FEW_ROWS if batches else None,
            since=onset.since,
            opening=onset.opening,
            noticed_at=None if status is Status.OVERDUE else onset.noticed_at,
            good_until=self.successes.last or ALWAYS,
            bad_from=onset.since,
            run_url=last.run_url,
            findings=batches,
            cause=last.cause if status is Status.SKIPPED else None,
            error_class=last.error_class if status in (Status.FAILED, Status.SKIPPED) else None,
        )

    def _trouble(
        self, last: Build, asset: Asset, batches: list[Finding], due: datetime | None, clock: Clock
    ) -> tuple[Status, str, Onset | None] | None:
        """Its status and sentence, and its onset where that is not the streak's."""
        is_partial = last.status == "partial success"
        if batches and (last.outcome is not Status.FAILED or is_partial):
            return Status.FAILED, wording.failed_batches(batches), None
        if last.outcome is Status.FAILED:
            if is_partial and self.failed_batches:  # which have all been accepted
                return None
            return Status.FAILED, wording.with_error("The last run failed", last.message), None
        if last.outcome is Status.SKIPPED:
            return Status.SKIPPED, wording.skipped(None if last.cause else last.detail), None
        slow, slow_at = None, self.slow_at(asset)
        if self.running and slow_at and not self.oddities and not (due and due <= slow_at):
            slow = Onset(since=slow_at, opening=to_the_second(self.running.run_at))
        if due and clock.has_passed(due):
            is_declared = asset.run_every_seconds is not None
            onset = slow or self.streak or Onset(since=due, opening=to_the_second(due))
            return Status.OVERDUE, wording.overdue(self.successes.last, due, is_declared), onset
        if self.oddities:
            onset = self.streak or Onset(since=last.run_at, opening=to_the_second(last.run_at))
            return Status.DEGRADED, self.oddities[0].sentence, onset
        if slow and clock.has_passed(slow.since):
            return Status.DEGRADED, wording.still_running(self.slow_after(asset)), slow
        return None

    def _standing_batches(self, acceptances: Sequence[Acceptance]) -> list[Finding]:
        """dbt's next run does not redo a microbatch that failed."""
        batches = (Finding("failed_batch", period=batch) for batch in sorted(self.failed_batches))
        in_utc = Settings()  # as dbt cuts batches
        return [
            batch
            for batch in batches
            if not any(covers_finding(one, None, batch, in_utc) for one in acceptances)
        ]

    def _take_batches(self, run: Build, failure: Onset) -> None:
        built = run.built_batches
        for batch in list(self.failed_batches):
            # Also by a full refresh that began no later, or by a model that has no batches now.
            is_rebuilt = not built or (run.is_full_refresh and built[0] <= batch)
            if batch in built or (run.status == "success" and is_rebuilt):
                del self.failed_batches[batch]
        for batch in run.failed_batches:
            self.failed_batches.setdefault(batch, failure)

    def _slowness(self, run: Build, asset: Asset) -> Iterator[Oddity]:
        took, limit = run.duration_seconds, asset.max_duration_seconds
        if took is None:
            return
        is_bulk = run.is_full_refresh or run.catches_up_on > 1  # neither judged nor learned from
        earlier = [] if is_bulk else self.durations
        is_long = took > min(earlier, default=took) + 30 or (limit and took > limit)
        band = longest_usual(earlier) if is_long else None
        if limit and took > limit:
            sentence = wording.slow_run(took, "max_duration is", limit)
            yield Oddity("duration", band and band.expected, sentence)
        elif band and took > band.high:
            sentence = wording.slow_run(took, "expected about", band.expected)
            yield Oddity("duration", band.expected, sentence)
        if not is_bulk:
            self.durations = [*self.durations, round(took, 3)][-_DURATIONS:]
