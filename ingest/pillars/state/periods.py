"""A bad period stands until it is repaired, whether or not it is still in the test's window."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pillars.state.events import Verdict
from pillars.state.model import ALWAYS, LATE_ROWS, Finding, Onset, Resolution, Status

# How long a period stands whose only fault is a mild count, as on a holiday.
_MILD_STANDS = timedelta(days=7)

Key = tuple[str, datetime | None]  # a symptom and a period


@dataclass(kw_only=True)
class BadPeriod(Onset):
    """One symptom in one period, or in no period. Its onset is that of the first in a row."""

    symptom: str
    period: datetime | None
    findings: list[Finding]
    first_checked_at: datetime  # on the check's own clock
    continues: str | None = None  # the name of the same fault in the period before
    is_held: bool = False  # someone has acknowledged it
    stands_until: datetime = ALWAYS  # its check took it for accepted, so an earlier pass is void
    is_new_normal: bool = False  # the detector has since learned the change that it began
    learned_until: datetime | None = None  # the last period that passed only for that reason

    @property
    def name(self) -> str:
        return f"{self.symptom}#{self.period or ''}@{self.noticed_at}"

    @property
    def in_window(self) -> bool:
        return any(finding.in_window for finding in self.findings)

    @property
    def status(self) -> Status:
        """Outside the test's window it only warns, as dbt's own test then passes."""
        fails = any(finding.status is Status.FAIL for finding in self.findings)
        return Status.FAIL if fails and (self.in_window or self.is_held) else Status.WARN


@dataclass
class Periods:
    """What one check knows of its table's periods."""

    bad: list[BadPeriod] = field(default_factory=list)
    judged_from: datetime | None = None
    judged_until: datetime | None = None
    digests: str = ""  # of each period that the last verdict measured, between spaces
    # They fail in the chart, and do not count: already bad at the first run, or given up on.
    ignored: list[Key] = field(default_factory=list)
    unrepaired: list[datetime] = field(default_factory=list)  # given up on, and still bad

    def take(
        self,
        verdict: Verdict,
        onset: Onset,
        is_redefined: bool,
        is_accepted: Callable[[Finding], bool],
    ) -> list[tuple[BadPeriod, Resolution]]:
        """Returns what the verdict ends. `onset` is for what it is the first to see."""
        listed: dict[Key, list[Finding]] = defaultdict(list)
        for finding in verdict.findings:
            listed[finding.symptom, finding.period].append(finding)
        before = {(bad.symptom, bad.period): bad for bad in self.bad}
        standing: dict[Key, BadPeriod] = {}
        for key in sorted(listed, key=lambda key: key[1] or ALWAYS):
            if key in before:
                standing[key] = replace(before[key], findings=listed[key])
                continue
            hid_it = _learned_over(key, self.bad)
            if hid_it or self._counts(key, listed[key], verdict):
                bad = BadPeriod(
                    symptom=key[0],
                    period=key[1],
                    findings=listed[key],
                    first_checked_at=verdict.checked_at or verdict.run_at,
                    **vars(onset),
                )
                earlier = hid_it or self._period_before(bad, before | standing)
                is_run_on = earlier and not all(map(is_accepted, earlier.findings))
                standing[key] = _continuing(bad, earlier) if earlier and is_run_on else bad

        ended = []
        measured = set() if is_redefined else set(verdict.period_digests.split())
        for key, bad in before.items():
            if key in listed:
                continue
            if _is_repaired(bad, verdict, measured):
                is_learned = not bad.period and verdict.is_new_normal
                ended.append((bad, Resolution.NEW_NORMAL if is_learned else Resolution.FIXED))
            else:
                found = [replace(finding, in_window=False) for finding in bad.findings]
                standing[key] = replace(bad, findings=found)
        if verdict.is_new_normal:
            _mark_new_normal(list(standing.values()), verdict.window_end)
        for bad in list(_given_up(list(standing.values()), verdict)):
            del standing[bad.symptom, bad.period]
            ended.append(
                (bad, Resolution.NEW_NORMAL if bad.is_new_normal else Resolution.UNREPAIRED)
            )

        # The findings come broadest first, and so should the faults.
        self.bad = [standing[key] for key in listed | standing if key in standing]
        self.ignored = [key for key in listed if key not in standing]
        given_up = {bad.period for bad, resolution in ended if resolution is Resolution.UNREPAIRED}
        still_bad = {period for _, period in self.ignored} & {*given_up, *self.unrepaired}
        self.unrepaired = sorted(filter(None, still_bad))
        self.digests = verdict.period_digests
        judged = [verdict.charted_from, verdict.window_start, verdict.window_end]
        judged += (finding.period for finding in verdict.findings if finding.in_window)
        self.judged_from = min(filter(None, [self.judged_from, *judged]), default=None)
        self.judged_until = max(filter(None, judged), default=self.judged_until)
        return ended

    def _counts(self, key: Key, findings: list[Finding], verdict: Verdict) -> bool:
        if any(finding.in_window for finding in findings):
            return verdict.outcome is not Status.PASS  # as it is under the user's own warn_if
        symptom, period = key
        if not (period and self.judged_from and self.judged_until) or _is_late(symptom):
            return False
        has_changed = key not in self.ignored and not (
            findings[0].digest and findings[0].digest in self.digests.split()
        )
        # It fell due while the check did not run, or it was judged well and has gone bad.
        return period > self.judged_until or (period >= self.judged_from and has_changed)

    def _period_before(self, bad: BadPeriod, known: dict[Key, BadPeriod]) -> BadPeriod | None:
        if not bad.period:
            return None
        earlier = [bad.findings[0].follows, self.judged_until]
        period = max((at for at in earlier if at and at < bad.period), default=None)
        return known.get((bad.symptom, period)) if period else None


def _continuing(bad: BadPeriod, earlier: BadPeriod) -> BadPeriod:
    began = {name: getattr(earlier, name) for name in ("since", "opening", "good_until", "is_held")}
    return replace(bad, continues=earlier.name, **began)


def _learned_over(key: Key, standing: list[BadPeriod]) -> BadPeriod | None:
    """The bad period from which the check had learned to pass this one, with the same fault."""
    symptom, period = key
    for bad in standing:
        is_later = period and bad.period and bad.period < period <= (bad.learned_until or ALWAYS)
        if is_later and bad.symptom == symptom:
            return bad
    return None


def _mark_new_normal(standing: list[BadPeriod], until: datetime | None) -> None:
    """The change that has been learned is the latest row of bad periods."""
    latest = max(standing, key=lambda bad: bad.period or ALWAYS, default=None)
    for bad in standing:
        bad.is_new_normal |= latest is not None and bad.opening == latest.opening
        bad.learned_until = until if bad is latest else bad.learned_until


def _is_repaired(bad: BadPeriod, verdict: Verdict, measured: set[str]) -> bool:
    """Whether a verdict that does not list a bad period has found it well."""
    if not bad.period:
        return verdict.began_at > bad.stands_until
    first, start = verdict.charted_from or verdict.window_start, verdict.window_start
    if not (first and start and verdict.window_end and min(first, start) <= bad.period):
        return False  # it was not measured, or there were too many failures to list
    # A chart learns from a shorter past, so its pass of the very same numbers proves nothing.
    return bad.period >= start or bad.findings[0].digest not in measured


def _given_up(standing: list[BadPeriod], verdict: Verdict) -> Iterator[BadPeriod]:
    first = verdict.charted_from or verdict.window_start
    checked_at = verdict.checked_at or verdict.run_at
    serious = {bad.period for bad in standing if not all(one.is_mild for one in bad.findings)}
    for bad in standing:
        if bad.period and not (bad.in_window or bad.is_held):
            is_old = bad.period not in serious and checked_at >= bad.first_checked_at + _MILD_STANDS
            if is_old or (first and bad.period < first) or _is_late(bad.symptom):
                yield bad


def _is_late(symptom: str) -> bool:
    """Rows that came late have come, and no backfill makes them earlier."""
    return symptom.startswith(LATE_ROWS)
