"""What is remembered of a check's results."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from pillars.state.events import Verdict
from pillars.state.groups import first_names, under_names
from pillars.state.model import ALWAYS, Check, Finding, Onset, Resolution, Status, to_the_second
from pillars.state.periods import BadPeriod, Periods

_JUDGED = (Status.PASS, Status.WARN, Status.FAIL)
_MEASURED = (*_JUDGED, Status.LEARNING)


@dataclass
class CheckRecord:
    last_at: datetime = ALWAYS
    last_outcome: Status | None = None
    last_invocation_id: str | None = None
    last_run_url: str | None = None
    attempt: Status | None = None  # the last outcome that was not a skip
    attempt_detail: str | None = None
    speaks_of: datetime = ALWAYS
    verdict: Verdict | None = None  # the last time that it passed, warned or failed
    rule: str | None = None  # the check's, at that time
    has_findings: bool = False  # which then say what fails
    judged_until: datetime = ALWAYS  # the end of that run
    rebuilt_from: datetime = ALWAYS  # the start of the first build after it
    missed_at: datetime = ALWAYS  # when it last ran without leaving a result
    passed_at: datetime = ALWAYS
    good_until: datetime = ALWAYS  # the end of the run in which it passed
    streak: Onset | None = None  # from its first failure, error or missed deadline until it passes
    periods: Periods = field(default_factory=Periods)
    first_names: dict[str, str] = field(default_factory=dict)  # of private groups, by digest

    @property
    def is_failing(self) -> bool:
        return bool(self.streak or self.periods.bad)

    def is_outrun_by(self, result: Verdict) -> bool:
        """Not by an overlapping job's earlier result, nor by a replay of an earlier time."""
        is_replay = result.outcome in _MEASURED and result.speaks_of < self.speaks_of
        return result.run_at >= self.last_at and not is_replay

    def is_of_other_arguments(self, check: Check) -> bool:
        """Whether the check has been edited since its last verdict."""
        is_same_rule = check.rule is not None and check.rule == self.rule
        node_id = self.verdict.node_id if self.verdict else check.node_id
        return bool(check.node_id) and node_id != check.node_id and not is_same_rule

    def take(
        self,
        result: Verdict,
        check: Check,
        run_ended_at: datetime,
        is_stored: bool,
        is_accepted: Callable[[Finding], bool],
    ) -> list[tuple[BadPeriod, Resolution]]:
        """Returns the bad periods that the result ends, each with its resolution."""
        outcome, at = result.outcome, result.run_at
        self.last_at, self.last_outcome = at, outcome
        self.last_invocation_id, self.last_run_url = result.invocation_id, result.run_url
        if outcome is Status.SKIPPED:
            return []
        self.attempt = outcome
        self.attempt_detail = None if outcome is Status.PASS else result.detail or result.message
        if outcome in _MEASURED:
            self.speaks_of = result.speaks_of
        if outcome is Status.ERROR:
            self.streak = self.streak or self._onset(result, is_stored)
        if outcome not in _JUDGED:
            was_well = not self.verdict or self.verdict.outcome is Status.PASS or self.has_findings
            self.streak = None if was_well and outcome is not Status.ERROR else self.streak
            return []

        onset = self.streak or self._onset(result, is_stored)
        onset.noticed_at = onset.noticed_at or at
        earlier = [finding for bad in self.periods.bad for finding in bad.findings]
        self.first_names = self.first_names or first_names(earlier, result.findings)
        if self.first_names:
            found = [under_names(finding, self.first_names) for finding in result.findings]
            result = replace(result, findings=found)
        ended = []
        if result.findings or self.periods.bad or result.window_end:
            is_redefined = self.is_of_other_arguments(check)
            first_seen = replace(onset, noticed_at=at, good_until=self.judged_until)
            ended = self.periods.take(result, first_seen, is_redefined, is_accepted)
        self.verdict = replace(result, findings=[], period_digests="", message=None)
        self.rule = check.rule if result.node_id == check.node_id else None
        self.judged_until, self.rebuilt_from = run_ended_at, ALWAYS
        self.has_findings = any(finding.in_window for finding in result.findings)
        self.streak = None if outcome is Status.PASS or self.has_findings else onset
        if outcome is Status.PASS:
            self.passed_at, self.good_until = at, run_ended_at
        return ended

    def note_rebuild(self, began_at: datetime, at: datetime) -> None:
        """A table that missed its deadline has not recovered just because dbt has built it."""
        verdict = self.verdict
        if not verdict or self.rebuilt_from > ALWAYS or at <= verdict.began_at:
            return
        self.rebuilt_from = began_at
        deadline = verdict.first_deadline
        if deadline and not self.streak and verdict.began_at <= deadline < at:
            self.streak = self.missed(deadline)

    def missed(self, deadline: datetime) -> Onset:
        opening = to_the_second(deadline)
        return Onset(since=deadline, opening=opening, good_until=self.good_until, bad_from=deadline)

    def _onset(self, result: Verdict, is_stored: bool) -> Onset:
        onset = Onset(
            since=result.run_at,
            opening=result.invocation_id or "",
            noticed_at=result.run_at,
            good_until=self.good_until,
            bad_from=max(self.judged_until, self.rebuilt_from) if self.verdict else ALWAYS,
        )
        # A table that is found too old has been so since its deadline.
        deadline = result.first_deadline
        if deadline and ALWAYS < self.passed_at <= deadline < result.run_at:
            onset.since = deadline
            onset.opening = to_the_second(deadline) if is_stored else onset.opening
        return onset
