"""The one answer, in everyday words, to "which days of this can I use?".

The report, `pillars status` and alerts all begin with it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pillars.status.assets import Row, items
from pillars.status.days import DAY, Days, Mark, Span, and_joined
from pillars.status.incidents import asset_ids_of
from pillars.text.terminal import counted

_MOST_NAMES = 3
_MOST_CLAIMS = 4
_ADVICE = {Mark.WRONG: "Do not use", Mark.UNUSUAL: "Take care with"}


@dataclass(frozen=True)
class Answer:
    text: str
    spans: Sequence[Span]  # worst first; the first that holds a day speaks for it
    tables: dict[str, "Answer"] = field(default_factory=dict)  # that an exposure reads, by id

    @property
    def mark(self) -> Mark:
        """The worst of them, apart from days that are simply not due yet."""
        return next(span.mark for span in self.spans if span.is_fault or not span.first)

    def as_fields(self) -> dict[str, object]:
        days = [
            {"first_day": s.first, "last_day": s.last, "state": s.mark.value, "reason": s.reason}
            for s in self.spans
        ]
        return {"answer": self.text, "answer_state": self.mark.value, "days": days}


class Answers:
    """`incidents` are the rows of pillars_open_incidents."""

    def __init__(self, days: Days, incidents: Sequence[Row]) -> None:
        self._days, self.calendar = days, days.calendar
        self._incidents = defaultdict(list)
        for incident in incidents:
            if incident["state"] != "degraded":  # a slow run spoils no day
                for asset_id in asset_ids_of(incident):
                    self._incidents[asset_id].append(incident)

    def of_asset(self, asset_id: str) -> Answer:
        asset = self._days.assets[asset_id]
        if asset["resource_type"] == "pipeline":
            return self._of_job(asset)
        spans = self._days.of(asset_id)
        sentences = [
            f"{claim}: {reason}." if claim else f"{_ADVICE[mark]} it for now: {reason}."
            for mark, claim, reason in self._claims(spans)
        ]
        rest = spans[-1]
        if rest.is_fault:
            sentences.append(
                f"Pillars cannot tell which {'other ' * (len(sentences) > 1)}days are affected."
            )
        elif rest.mark is Mark.UNKNOWN:
            what = f"{self._others(spans).lower()} are" if sentences else "it is"
            sentences.append(f"Pillars cannot tell whether {what} good: {rest.reason}.")
        elif sentences:
            sentences.append(f"{self._others(spans)} are good.")
        else:
            until = self._days.data_until(asset)
            newest = [f"It has data up to {self.calendar.name_moment(until)}."] if until else []
            return Answer(" ".join(["Good to use.", *newest]), spans)
        return Answer(" ".join(sentences + self._who([asset_id])), spans)

    def of_exposure(self, exposure: Row) -> Answer:
        """From the tables that it reads. `exposure` is a row of pillars_exposure_status."""
        ids = [key for key in items(exposure["parent_ids"]) if key in self._days.assets]
        if not ids:
            text = "Pillars cannot tell whether it is good: it reads no table that Pillars knows."
            return Answer(text, [Span(Mark.UNKNOWN)])
        tables = dict(sorted(((key, self.of_asset(key)) for key in ids), key=_worst_first))
        named = {self._days.assets[key]["asset_name"]: answer for key, answer in tables.items()}
        spans = _merged(named)
        sentences = self._claims_about_tables(named)
        rests = {name: answer.spans[-1].mark for name, answer in named.items()}
        if unknown := [name for name, mark in rests.items() if mark is Mark.UNKNOWN]:
            has_faults = any(named[name].mark is not Mark.UNKNOWN for name in unknown)
            what = (
                f"the rest of {_some(unknown)} is"
                if has_faults
                else f"the data in {_some(unknown)} is"
            )
            sentences.append(f"Pillars cannot tell whether {what} good.")
        if not sentences:
            return Answer("Good to use.", spans, tables)
        if set(rests.values()) == {Mark.GOOD}:
            sentences.append(f"{self._others(spans)} are good.")
        elif Mark.GOOD in rests.values():
            good = [name for name, mark in rests.items() if mark is Mark.GOOD]
            own = [span for name in good for span in named[name].spans]
            days = f"{self._others(own)} in" if any(s.is_fault for s in own) else "All days in"
            sentences.append(f"{days} {_some(good)} are good.")
        in_trouble = [key for key, answer in tables.items() if answer.mark is not Mark.GOOD]
        return Answer(" ".join(sentences + self._who(in_trouble)), spans, tables)

    def _of_job(self, job: Row) -> Answer:
        worked_at = job["last_successful_run_at"]
        last = f"last worked on {self.calendar.name_moment(worked_at)}" if worked_at else None
        text = f"This is a job, so it has no days of its own. It {last or 'has not worked yet'}."
        marks = dict.fromkeys(["failed", "skipped", "overdue"], Mark.WRONG)
        marks |= {"degraded": Mark.UNUSUAL, "healthy": Mark.GOOD}
        span = Span(marks.get(job["pipeline_health"], Mark.UNKNOWN))
        return Answer(" ".join([text, *self._who([job["asset_id"]])]), [span])

    def _claims(self, spans: Sequence[Span]) -> list[tuple[Mark, str | None, str | None]]:
        """For each fault its mark, what to say of its days if it has any, and its reason."""
        alike: dict[Span, list[tuple[date, date]]] = {}
        for span in spans:
            if span.is_fault:
                ranges = alike.setdefault(replace(span, first=None, last=None), [])
                ranges += [(span.first, span.last)] if span.first and span.last else []
        claims: list[tuple[Mark, str | None, str | None]] = []
        for kind, ranges in alike.items():
            claim = None
            if ranges and kind != spans[-1]:
                days = self.calendar.name_ranges(ranges)
                verb = "is" if ranges[0][0] == ranges[-1][1] else "are"
                claim = (
                    f"{days} {verb} {kind.lack}" if kind.lack else f"{_ADVICE[kind.mark]} {days}"
                )
            claims.append((kind.mark, claim, kind.reason))
        return claims

    def _claims_about_tables(self, named: dict[str, Answer]) -> list[str]:
        tables = defaultdict(list)
        for name, answer in named.items():
            for mark, claim, _ in self._claims(answer.spans):
                tables[mark, claim].append(name)
        sentences = []
        for (mark, claim), names in sorted(tables.items(), key=lambda pair: pair[0][0].rank):
            where = "" if len(names) == len(named) else f" in {_some(names)}"
            whole = f"{_ADVICE.get(mark)} figures from {_some(names)}."
            sentences.append(f"{claim}{where}." if claim else whole)
        if len(sentences) > _MOST_CLAIMS:
            sentences[_MOST_CLAIMS - 1 :] = ["More days have faults, as each table's line says."]
        return sentences

    def _others(self, spans: Sequence[Span]) -> str:
        """They are all earlier if the faults run without a break up to yesterday or today."""
        start = self.calendar.today
        dated = [(span.last, span.first) for span in spans if span.is_fault]
        for last, first in sorted(dated, reverse=True):
            if not first or not last or last + DAY < start:
                return "Other days"
            start = min(start, first)
        return "Earlier days"

    def _who(self, asset_ids: Sequence[str]) -> list[str]:
        """Someone is only said to be on it once they have acknowledged it."""
        incidents = [incident for key in asset_ids for incident in self._incidents[key]]
        on_it = {i["owner"] or i["acknowledged_by"] for i in incidents if i["acknowledged_at"]}
        to_ask = {incident["owner"] for incident in incidents if not incident["acknowledged_at"]}
        working, owners = sorted(filter(None, on_it)), sorted(filter(None, to_ask))
        sentences = []
        if working:
            what = "part of it" if to_ask else "it"
            verb = "are" if working[1:] else "is"
            sentences.append(f"{_some(working, 'other')} {verb} on {what}.")
        if owners:
            sentences.append(
                f"Ask {_some(owners, 'other')} about {'the rest' if working else 'it'}."
            )
        return sentences


def _merged(named: dict[str, Answer]) -> list[Span]:
    """The worst of each day. A day that is not due yet counts once no table has it."""
    spans, not_due = [], []
    for name, answer in named.items():
        for span in answer.spans:
            if span.is_fault or not span.first:
                spans.append(replace(span, reason=span.reason and f"{name}: {span.reason}"))
            else:
                not_due.append(span)
    if len(not_due) == len(named):
        spans.append(max(not_due, key=lambda span: span.first or date.min))
    return sorted(spans, key=lambda span: span.mark.rank)


def _worst_first(table: tuple[str, Answer]) -> tuple[int, str]:
    return table[1].mark.rank, table[0]


def _some(names: Sequence[str], noun: str = "other table") -> str:
    left_out = len(names) - _MOST_NAMES
    return and_joined([*names[:_MOST_NAMES], counted(left_out, noun)] if left_out > 0 else names)
