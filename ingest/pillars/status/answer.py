"""The one answer, in everyday words, to "which days of this can I use?".

The report, `pillars status` and alerts all begin with it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pillars.status.assets import Row, items
from pillars.status.days import DAY, Days, Mark, Span
from pillars.status.incidents import asset_ids_of
from pillars.text.terminal import counted
from pillars.text.words import and_joined

_MOST_NAMES = 3
_ADVICE = {Mark.WRONG: "Do not use", Mark.UNUSUAL: "Take care with"}
# What an exposure says of its tables, by the mark of the days that it has not named.
_OTHER_DAYS = {
    Mark.UNUSUAL: "Take care with all figures from {tables}.",
    Mark.GOOD: "{others} are good{where}.",
    Mark.UNKNOWN: "Pillars cannot vouch for {tables}.",
}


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
        rest, faults = spans[-1], _faults_by_day(spans)
        sentences, others = self._claims(faults), self._others(faults)
        if rest.is_fault:
            sentences.append(f"{_ADVICE[rest.mark]} it for now: {rest.reason}.")
            which = "which other days" if faults else "which days"
            sentences.append(f"Pillars cannot tell {which} are affected.")
        elif rest.mark is Mark.UNKNOWN:
            what = f"{others.lower()} are" if faults else "it is"
            sentences.append(f"Pillars cannot tell whether {what} good: {rest.reason}.")
        elif faults:
            sentences.append(f"{others} are good.")
        else:
            until = self._days.data_until(asset)
            what = "was built on" if until == asset["last_successful_run_at"] else "has data up to"
            newest = f" It {what} {self.calendar.name_moment(until)}." if until else ""
            return Answer(" ".join([f"Good to use.{newest}", *self._mixed([asset_id])]), spans)
        return Answer(" ".join(sentences + self._mixed([asset_id]) + self._who([asset_id])), spans)

    def of_exposure(self, exposure: Row) -> Answer:
        """The worst of the tables that it reads. `exposure` is a row of pillars_exposure_status."""
        ids = [key for key in items(exposure["parent_ids"]) if key in self._days.assets]
        if not ids:
            text = "Pillars cannot tell whether it is good: it reads no table that Pillars knows."
            return Answer(text, [Span(Mark.UNKNOWN)])
        tables = dict(sorted(((key, self.of_asset(key)) for key in ids), key=_worst_first))
        named = {self._days.assets[key]["asset_name"]: answer for key, answer in tables.items()}
        spans = _merged(named)
        if all(answer.mark is Mark.GOOD for answer in tables.values()):
            return Answer(" ".join(["Good to use.", *self._mixed(ids)]), spans, tables)

        # A table of which no figure can be used comes first, and adds no days of its own.
        unusable = [name for name, answer in named.items() if answer.spans[-1].mark is Mark.WRONG]
        rest = {name: answer for name, answer in named.items() if name not in unusable}
        dated = [replace(span, reason=None) for span in (_merged(rest) if rest else ())]
        faults = _faults_by_day(dated)
        sentences, others = self._claims(faults), self._others(faults)
        if unusable:
            sentences[:1] = (f"In its other tables, {s[0].lower()}{s[1:]}" for s in sentences[:1])
            sentences.insert(0, f"Do not use any figure from {_some(unusable)}.")
        for mark, sentence in _OTHER_DAYS.items():
            if names := [name for name, answer in rest.items() if answer.spans[-1].mark is mark]:
                where = "" if len(names) == len(named) else f" in {_some(names)}"
                sentences.append(sentence.format(tables=_some(names), others=others, where=where))
        return Answer(" ".join(sentences + self._mixed(ids) + self._who(ids)), spans, tables)

    def _of_job(self, job: Row) -> Answer:
        worked_at = job["last_successful_run_at"]
        last = f"last worked on {self.calendar.name_moment(worked_at)}" if worked_at else None
        text = f"This is a job, so it has no days of its own. It {last or 'has not worked yet'}."
        marks = dict.fromkeys(["failed", "skipped", "overdue"], Mark.WRONG)
        marks |= {"degraded": Mark.UNUSUAL, "healthy": Mark.GOOD}
        span = Span(marks.get(job["pipeline_health"], Mark.UNKNOWN))
        return Answer(" ".join([text, *self._who([job["asset_id"]])]), [span])

    def _claims(self, faults: Mapping[date, Span]) -> list[str]:
        """A sentence for each kind of fault, with its days."""
        alike = defaultdict(list)
        for day, span in faults.items():
            alike[span.mark, span.lack, span.reason].append(day)
        sentences = []
        for (mark, lack, reason), days in alike.items():
            named, verb = self.calendar.name_days(days), "are" if days[1:] else "is"
            claim = f"{named} {verb} {lack}" if lack else f"{_ADVICE[mark]} {named}"
            sentences.append(f"{claim}: {reason}." if reason else f"{claim}.")
        return sentences

    def _others(self, faulty: Collection[date]) -> str:
        """They are all earlier if the faulty days run without a break up to yesterday or today."""
        if not faulty:
            return "All days"
        is_unbroken = (max(faulty) - min(faulty)).days < len(faulty)
        is_recent = max(faulty) + DAY >= self.calendar.today
        return "Earlier days" if is_unbroken and is_recent else "Other days"

    def _mixed(self, asset_ids: Sequence[str]) -> list[str]:
        """No day is wrong for it, but days on either side of the change do not compare."""
        times = filter(None, (self._days.assets[key]["mixed_logic_since"] for key in asset_ids))
        if not (since := min(times, default=None)):
            return []
        day = self.calendar.name(self.calendar.local(since).date())
        return [f"Its logic changed on {day}, and older figures still follow the old logic."]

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


def _faults_by_day(spans: Sequence[Span]) -> dict[date, Span]:
    faults: dict[date, Span] = {}
    for span in spans:
        for day in span.days() if span.is_fault else ():
            faults.setdefault(day, span)
    return faults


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
