"""The status of one check on one asset, now and as each of its deadlines passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from pillars.state import wording
from pillars.state.acceptances import covers_failure, covers_finding
from pillars.state.model import (
    ALWAYS,
    CHANGED_PAST,
    Acceptance,
    Asset,
    Check,
    Clock,
    Fault,
    FaultKind,
    Finding,
    Grade,
    Onset,
    Pillar,
    Scope,
    Status,
)
from pillars.state.periods import BadPeriod
from pillars.state.settings import Settings
from pillars.state.verdicts import CheckRecord
from pillars.text.words import minute

FAILING = (Status.FAIL, Status.WARN)


@dataclass(slots=True)
class Phase:
    starts_at: datetime
    status: Status  # as in pillars_checks
    sentence: str | None
    is_severe: bool
    is_outdated: bool  # its last verdict is a pass, of rows that may have changed since


@dataclass
class CheckState:
    check: Check
    asset: Asset
    record: CheckRecord
    rebuilt_at: datetime  # the asset
    input_rebuilt_at: datetime  # any table that the check reads
    acceptances: Sequence[Acceptance]
    settings: Settings

    @property
    def severity(self) -> str:
        verdict = self.record.verdict
        return (verdict and verdict.severity) or self.check.severity

    @property
    def has_passed(self) -> bool:
        """A unit test runs on made-up rows, so its pass says nothing of the table."""
        verdict = self.record.verdict
        is_well = verdict and (verdict.outcome is Status.PASS or self._finds_only_what_is_meant)
        return bool(is_well and self.check.reads_real_rows)

    @property
    def has_seen_present_rows(self) -> bool:
        verdict = self.record.verdict
        return bool(verdict and self.rebuilt_at <= verdict.began_at)

    @property
    def checked_at(self) -> datetime | None:
        record = self.record
        if record.verdict:
            return record.verdict.run_at
        return record.last_at if record.last_outcome else None

    @property
    def deadlines(self) -> list[datetime]:
        verdict = self.record.verdict
        times = [verdict.warn_at, verdict.expected_by, self._too_old_at] if verdict else []
        return sorted(filter(None, times))

    @property
    def expires_at(self) -> datetime | None:
        """From when the table may have newer rows than were measured, or may not."""
        deadline = self.record.verdict.expected_by if self.record.verdict else None
        status = deadline and self.at(Clock(ALWAYS, deadline)).status
        return deadline if status in (Status.EXPIRED, Status.OUTDATED) else None

    @cached_property
    def bad_periods(self) -> list[BadPeriod]:
        """Those that nobody has accepted."""
        periods = self.record.periods.bad
        if self.acceptances:
            periods = [
                replace(bad, findings=[one for one in bad.findings if not self.is_accepted(one)])
                for bad in periods
            ]
        return [bad for bad in periods if bad.findings]

    @cached_property
    def phases(self) -> list[Phase]:
        """The first is as it was measured, and each other begins at a deadline."""
        return [self._phase(time) for time in (ALWAYS, *self.deadlines)]

    def at(self, clock: Clock) -> Phase:
        return self.phases[self._last_deadline(clock)[0]]

    def is_accepted(self, finding: Finding) -> bool:
        check_id = self.check.check_id
        return any(covers_finding(a, check_id, finding, self.settings) for a in self.acceptances)

    def faults(self, clock: Clock) -> Iterator[Fault]:
        record, verdict, streak = self.record, self.record.verdict, self.record.streak
        yield from map(self._period_fault, self.bad_periods if record.periods.bad else ())
        if not streak and not (verdict and verdict.first_deadline and self.asset.is_stored):
            return
        _, time = self._last_deadline(clock)
        status = self._plain_status(time)
        # A deadline that was missed stays missed until the table is measured again.
        is_unmeasured = streak and not streak.noticed_at and record.attempt is not Status.ERROR
        if status in (*FAILING, Status.ERROR) or (
            streak and (status is Status.EXPIRED or is_unmeasured) and status is not Status.ACCEPTED
        ):
            onset = streak or record.missed((verdict and verdict.first_deadline) or time)
            yield self._plain_fault(status or Status.OUTDATED, onset)

    def _last_deadline(self, clock: Clock) -> tuple[int, datetime]:
        """The latest that has passed, with the place of its phase."""
        measured_at = self.record.verdict.began_at if self.record.verdict else ALWAYS
        numbered = enumerate(self.deadlines, start=1)
        passed = (one for one in numbered if clock.has_passed(one[1], measured_at))
        return max(passed, default=(0, ALWAYS))

    @property
    def _finds_only_what_is_meant(self) -> bool:
        meant = [one for one in self.acceptances if one.counts_as_pass or one.is_lasting]
        bad = self.record.periods.bad if meant else ()
        found = [one for period in bad for one in period.findings if one.in_window]
        return bool(found) and all(
            any(covers_finding(one, self.check.check_id, finding, self.settings) for one in meant)
            for finding in found
        )

    @property
    def _too_old_at(self) -> datetime | None:
        """Only dbt changes its own tables, so only a pass on a source or a view ages by itself."""
        if self.asset.is_stored or not self.record.verdict:
            return None
        return self.record.verdict.speaks_of + self.settings.max_check_age

    def _phase(self, time: datetime) -> Phase:
        record, verdict = self.record, self.record.verdict
        outdated = self._why_outdated(time)
        plain = self._plain_status(time)
        worst = min(self.bad_periods, key=lambda bad: bad.status is not Status.FAIL, default=None)
        sentence: str | None
        if worst and plain is not Status.FAIL:
            status, sentence = worst.status, worst.findings[0].sentence
        elif plain:
            status, sentence = plain, self._plain_sentence(plain)
        elif record.last_outcome is Status.SKIPPED and not (verdict and verdict.expected_by):
            status, sentence = Status.SKIPPED, f"{self.check.label} was skipped."
        elif verdict and outdated:
            status, sentence = Status.OUTDATED, outdated
            if record.attempt is Status.LEARNING:
                status, sentence = Status.LEARNING, record.attempt_detail
        elif verdict and verdict.outcome is not Status.PASS:
            status = Status.PASS if self.has_passed else Status.ACCEPTED
            sentence = self._plain_sentence(Status.ACCEPTED)
        elif verdict and record.attempt is Status.PASS:
            status, sentence = Status.PASS, verdict.detail
        elif record.attempt is Status.LEARNING:
            status, sentence = Status.LEARNING, record.attempt_detail
        else:
            status, sentence = Status.UNKNOWN, f"{self.check.label} has no result yet."
        is_severe = self._is_severe(status, is_of_period=bool(worst and plain is not Status.FAIL))
        return Phase(time, status, sentence, is_severe, bool(outdated))

    def _plain_status(self, time: datetime) -> Status | None:
        """What is wrong, apart from bad periods."""
        verdict, is_stored = self.record.verdict, self.asset.is_stored
        found = []
        if verdict:
            outcome = None if self.record.has_findings else verdict.outcome
            # Until dbt rebuilds a table, the clock alone can tell that it has fallen behind.
            is_late, is_due = (
                bool(deadline and deadline <= time and self.has_seen_present_rows)
                for deadline in (verdict.expected_by, verdict.warn_at)
            )
            if outcome is Status.FAIL or (is_late and is_stored):
                found.append(Status.FAIL)
            elif is_late:
                found.append(Status.EXPIRED)
            elif outcome is Status.WARN or (is_due and is_stored):
                found.append(Status.WARN)
        if self.record.attempt is Status.ERROR:
            found.append(Status.ERROR)
        for status in found:
            failures = verdict.failures if verdict and status is verdict.outcome else None
            check_id = self.check.check_id
            if not any(covers_failure(one, check_id, status, failures) for one in self.acceptances):
                return status
        return Status.ACCEPTED if found else None

    def _is_severe(self, status: Status, is_of_period: bool) -> bool:
        """A missing or late period delays a table, and only its age makes it stale."""
        if self.check.pillar is Pillar.FRESHNESS:
            return status is Status.FAIL and not is_of_period
        return status is Status.FAIL and self.severity == "error"

    def _why_outdated(self, time: datetime) -> str | None:
        verdict, label = self.record.verdict, self.check.label
        if not verdict or not self.has_passed:
            return None
        if self.record.is_of_other_arguments(self.check):
            return f"{label} has not run since its arguments changed."
        if self.record.missed_at > verdict.run_at:
            return f"{label} has run since it passed, and that result was overwritten."
        if self.input_rebuilt_at > verdict.began_at:
            table = "another table that it reads" if self.has_seen_present_rows else "the table"
            at = minute(self.input_rebuilt_at)
            return f"{label} passed before dbt rebuilt {table}, at {at}."
        if self._too_old_at and self._too_old_at <= time:
            return (
                f"{label} has not passed since {minute(verdict.speaks_of)}, "
                "which is longer than pillars_max_check_age."
            )
        return None

    def _plain_sentence(self, status: Status) -> str:
        label, verdict = self.check.label, self.record.verdict
        if status is Status.ACCEPTED:
            return f"What {label} found was accepted as expected."
        if status is Status.ERROR or not verdict:
            return wording.with_error(f"{label} could not run", self.record.attempt_detail)
        if status is verdict.outcome:
            return verdict.detail or wording.failing_rows(label, verdict.failures)
        if status is Status.OUTDATED:
            return f"It missed its deadline, and {label} has not run since dbt rebuilt it."
        if status is Status.WARN:
            at = minute(verdict.warn_at)
            return f"It passed warn_after at {at}, and the table has not been rebuilt."
        at = minute(verdict.expected_by)
        if status is Status.EXPIRED:
            return f"The last measurement held until {at}, and there is no newer one."
        return f"Newer rows were due by {at}, and the table has not been rebuilt."

    def _plain_fault(self, status: Status, onset: Onset) -> Fault:
        record, check = self.record, self.check
        found = record.verdict if record.verdict and status is record.verdict.outcome else None
        kind = FaultKind.AGE if check.pillar is Pillar.FRESHNESS else FaultKind.ROWS
        is_severe = self._is_severe(status, is_of_period=False)
        ran = record.verdict if status is not Status.ERROR else None
        return Fault(
            fault_id=f"{check.check_id}@{record.passed_at}#{self.asset.node_id}",
            asset_id=self.asset.node_id,
            kind=FaultKind.UNCHECKED if status is Status.ERROR else kind,
            pillar=check.pillar,
            status=status,
            detail=wording.first_of(
                self._plain_sentence(status), found.failing_findings if found else None
            ),
            is_severe=is_severe,
            grade=found.grade if found and not is_severe else _grade(is_severe),
            symptom=found.symptom if found else None,
            run_url=ran.run_url if ran else record.last_run_url,
            check=check,
            failures=found.failures if found else None,
            **vars(onset),
        )

    def _period_fault(self, bad: BadPeriod) -> Fault:
        prefix = fault_prefix(self.check.check_id, self.asset.node_id)
        is_severe = self._is_severe(bad.status, is_of_period=True)
        return Fault(
            fault_id=prefix + bad.name,
            asset_id=self.asset.node_id,
            kind=FaultKind.ROWS,
            pillar=self.check.pillar,
            status=bad.status,
            detail=wording.first_of(bad.findings[0].sentence, len(bad.findings)),
            is_severe=is_severe,
            grade=_grade(is_severe or any(one.grade is Grade.WRONG for one in bad.findings)),
            # A changed past is numbered once it has been accepted.
            symptom=CHANGED_PAST if bad.symptom.startswith(CHANGED_PAST) else bad.symptom,
            since=bad.since,
            opening=bad.opening,
            noticed_at=bad.noticed_at,
            good_until=bad.good_until,
            bad_from=bad.bad_from,
            run_url=self.record.verdict.run_url if self.record.verdict else None,
            check=self.check,
            findings=bad.findings,
            learned_until=bad.learned_until,
            continues=bad.continues and prefix + bad.continues,
            needs_refresh=self.asset.materialized == "incremental"
            and any(one.scope is Scope.STEP for one in bad.findings),
        )


def fault_prefix(check_id: str, asset_id: str) -> str:
    return f"{check_id}#{asset_id}#"


def _grade(is_wrong: bool) -> Grade:
    return Grade.WRONG if is_wrong else Grade.UNUSUAL
