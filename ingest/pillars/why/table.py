"""What the table says about a failing check: where the fault is, and how large."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from pillars.compare import wording
from pillars.compare.breakdowns import count_by, is_among, label, narrowed, segment_columns
from pillars.compare.segments import Breakdown, Fault, Segment, find_segment, is_even
from pillars.compare.warehouse import Column, Rows, Warehouse
from pillars.compare.wording import listing, number, percent
from pillars.privacy import Privacy
from pillars.status.failing_rows import FailingRows
from pillars.text.names import sounds_like_key
from pillars.why.periods import BAD, ROWS, Counts, Measure

_USUAL_PERIODS = 8
_FEWEST_USUAL = 3
_MOST_SUMS = 2
_HOUR_OF = "the hour of "
_OF_SIZE = ("typical", "avg", "mean", "sum", "median", "min", "max", "stddev")
_NOT_OF_A_PERIOD = ("age_minutes", "changed_past", "total_rows")
# The places of the amounts: rows, bad rows, and the count, sum and squares of a number's logarithm.
_MARKED, _NUMBERS, _LOGS, _SQUARES, _SUMS = range(1, 6)


@dataclass
class Evidence:
    sentences: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)  # none, one, or a pair


def examine(
    warehouse: Warehouse,
    check: FailingRows,
    known_bad: Sequence[datetime],
    privacy: Privacy | None = None,
    maturing: Collection[str] = (),
) -> Evidence:
    """`known_bad` are the starts of periods that must not be taken for usual ones.

    The `maturing` columns differ from older periods' only because the bad one is young.
    """
    if check.metric in _NOT_OF_A_PERIOD or not (check.bad_periods or check.fault):
        return Evidence()
    return _Examination(warehouse, check, known_bad, privacy or Privacy(), maturing).evidence()


def columns_of(warehouse: Warehouse, check: FailingRows) -> tuple[Column, ...]:
    # Under a test's `where`, dbt wraps the table in a query.
    inner = re.match(r"\(select \* from (.+?) where ", check.relation)
    return warehouse.rows_of(inner[1] if inner else check.relation).columns


def rows_in(check: FailingRows, starts: Mapping[int, datetime]) -> tuple[Rows, str]:
    """The rows of these periods, or of the whole table, and SQL for a row's period number."""
    stretches = {n: (start, check.later(start, 1)) for n, start in starts.items()}
    cases = (f"when {check.within([stretch])} then {n}" for n, stretch in stretches.items())
    period = f"case {' '.join(cases)} end" if starts else None
    relation, conditions = check.with_copies([*stretches.values()], period)
    return Rows(f"(select * from {relation})", (), tuple(conditions)), period or str(BAD)


class _Examination:
    def __init__(
        self,
        warehouse: Warehouse,
        check: FailingRows,
        known_bad: Sequence[datetime],
        privacy: Privacy,
        maturing: Collection[str],
    ) -> None:
        self.warehouse, self.check, self.privacy = warehouse, check, privacy
        self.columns = columns_of(warehouse, check)
        self.subject = self._column_for(check.column)
        self.alike, starts = _periods(check, known_bad)
        self.rows, self.period = rows_in(check, starts)
        numbers = (c for c in self.columns if c.is_number and not sounds_like_key(c.name))
        self.sums = sorted(
            (c for c in numbers if not privacy.is_marked(c.name)),
            key=lambda column: (column != self.subject, column.kind == "integer"),
        )[:_MOST_SUMS]
        self.labels, self.ranges = self._labels(maturing)

    def evidence(self) -> Evidence:
        check, fault = self.check, self.check.fault
        counts = self._count(self.rows, fault)
        found = Evidence()
        if not counts.usual and not fault:
            return Evidence(["No earlier period is well and has rows to compare it with."])
        named = [name for name in self.labels if name not in self.ranges and counts.total(0)]
        values = list(filter(None, map(counts.came_and_went, named)))
        own = [v for v in values if self.subject and v.column == self.subject.name and v.came]
        what = "rows that break the rule"
        if own and not fault:  # where does the new value come from?
            news = ", ".join(map(self.warehouse.dialect.literal, own[0].came))
            fault, what = f"{self.labels[own[0].column]} in ({news})", "rows with a new value"
            counts = self._count(self.rows, fault)
        if fault:
            what = self._name_of_bad_rows() or what
            attempts = [(Measure(_MARKED, 0), what)]
            found.sentences.append(self._marked_damage(counts, what))
        else:
            attempts = [(ROWS, "missing rows" if self._sign(counts) < 0 else "extra rows")]
            if self._is_about_size and self.subject:
                sizes = Measure(_LOGS, _NUMBERS), f"rows with an unusual {self.subject.name}"
                attempts = [sizes, *attempts * (check.metric == "sum")]
            found.sentences.append(self._damage(counts))
            if self._is_like_its_past(counts):
                found.sentences.append(
                    "Earlier periods are as far from what the check expected, as after a rebuild, "
                    "so they cannot show where the rows differ."
                )
                attempts = []
        for measure, rows in attempts if counts.total(0) else ():
            if sentence := self._locate(found, counts, measure, rows, fault):
                found.sentences.append(sentence)
                break
        found.sentences += [
            f"{wording.came_and_went(v, self._may_name(v.column))}." for v in values[:3]
        ]
        found.sentences += self._bad_values(counts) if check.fault else []
        return found

    def _locate(
        self, found: Evidence, counts: Counts, measure: Measure, rows: str, fault: str | None
    ) -> str | None:
        known = Fault(variance=_variance(counts) if measure.amount == _LOGS else None)
        if measure == ROWS:
            known = Fault(self._sign(counts), counts.slack)
        # Of course the nulls of a column are where that column is null.
        skipped = {self.subject.name} if self.subject and measure != ROWS else set()

        def breakdowns(of: Counts, *left_out: str) -> list[Breakdown]:
            names = [name for name in self.labels if name not in {*skipped, *left_out}]
            scale = self._scale(counts)
            return [of.breakdown(name, measure, name in self.ranges, scale) for name in names]

        def within(segment: Segment) -> Segment | None:
            inside = self.rows.where(is_among(self.warehouse, self.labels[segment.column], segment))
            part = Counts(self._count(inside, fault).cells, counts.usual)
            return find_segment(breakdowns(part, segment.column), known)

        whole = breakdowns(counts)
        segments = narrowed(find_segment(whole, known), within)
        found.segments = [one.shown_if(self._may_name(one.column)) for one in segments]
        if segments:
            return wording.as_sentence(wording.held_by(rows, found.segments))
        whole = [breakdown for breakdown in whole if len(breakdown.tallies) > 1]
        # Against periods of quite another size, any fault would look even.
        if is_even(whole, known) and 2 / 3 < self._scale(counts) < 3 / 2:
            return f"The {rows} are spread evenly over {listing([one.column for one in whole])}."
        return None

    def _count(self, rows: Rows, fault: str | None) -> Counts:
        finite = self.warehouse.finite
        marked = f"case when {fault} then 1 else 0 end" if fault else "0"
        size = finite(self.subject.sql) if self._is_about_size and self.subject else "1e0"
        # A change of unit shifts a logarithm alike in every segment, and an outlier hardly at all.
        log = f"ln(abs({size}) + 1e-3)"
        amounts = [
            "1",
            marked,
            f"case when {size} is null then 0 else 1 end",
            log,
            f"{log} * {log}",
        ]
        amounts += [finite(c.sql) + (f" * {marked}" if fault else "") for c in self.sums]
        cells = count_by(self.warehouse, rows, self.labels, amounts, self.period)
        filled = sorted(period for _, period in cells[""] if period != BAD)
        alike = [period for period in filled if period in self.alike]
        sizes = {n: cells[""]["", n][0] for n in (alike if len(alike) >= _FEWEST_USUAL else filled)}
        # A backfill or a short load is no usual period, even if no check has said so.
        middle = median(sizes.values() or [0])
        return Counts(cells, [n for n, size in sizes.items() if middle / 2 <= size <= middle * 2])

    def _labels(self, maturing: Collection[str]) -> tuple[dict[str, str], set[str]]:
        """The columns to break the fault down by, and those of them that are days or hours."""
        warehouse, check = self.warehouse, self.check
        kinds = ("text", "boolean", "integer", "other")
        settled = (c for c in self.columns if c == self.subject or c.name.lower() not in maturing)
        measures = {c.name: f"count(distinct {c.sql})" for c in settled if c.kind in kinds}
        distinct = warehouse.measure(self.rows, measures | {"": "count(*)"})
        names = segment_columns(self.columns, distinct, distinct[""])
        labels = {c.name: label(warehouse, c) for c in self.columns if c.name in names}
        time, table = self._column_for(check.time), Rows("", self.columns)
        ranges = {}
        if not check.bad_periods:
            days = filter(None, [table.time_column()])
            ranges = {name: label(warehouse, table.column(name)) for name in days}
        elif time and time.kind == "timestamp" and (check.period or {})["unit"] == "day":
            hour = warehouse.text(f"extract(hour from {time.sql})")
            ranges = {_HOUR_OF + time.name: f"lpad({hour}, 2, '0')"}
        return labels | ranges, set(ranges)

    def _may_name(self, label: str) -> bool:
        if label in self.ranges:
            return not self.privacy.is_marked(label.removeprefix(_HOUR_OF))
        return self.privacy.may_name_values(label)

    def _column_for(self, sql: str | None) -> Column | None:
        name = (sql or "").strip('"`').lower()
        return next((column for column in self.columns if column.name.lower() == name), None)

    @property
    def _is_about_size(self) -> bool:
        metric = self.check.metric or ""
        is_number = bool(self.subject and self.subject.is_number)
        return is_number and (metric in _OF_SIZE or bool(re.fullmatch(r"p\d+", metric)))

    def _sign(self, counts: Counts) -> int:
        """Whether rows are extra or missing."""
        check = self.check
        if check.metric in ("missing_segment_pct", "missing_time_pct"):
            return -1
        if check.metric == "row_count" and (check.is_low or check.is_high):
            return 1 if check.is_high else -1
        return 1 if counts.total(0) > counts.usual_total(0) else -1

    def _is_like_its_past(self, counts: Counts) -> bool:
        rows, usual, expected = counts.total(0), counts.usual_total(0), self.check.expected
        is_count = self.check.metric == "row_count" and expected is not None
        return is_count and abs(rows - usual) < abs(rows - (expected or 0)) / 3

    def _scale(self, counts: Counts) -> float:
        """The check's forecast knows of growth, which a mean of earlier periods does not."""
        expected, usual = self.check.expected, counts.usual_total(0)
        return expected / usual if self.check.metric == "row_count" and expected and usual else 1

    def _name_of_bad_rows(self) -> str | None:
        column = self.subject.name if self.subject else self.check.column
        return {
            "null_pct": f"rows with a null {column}",
            "count": f"rows with a null {column}",
            "empty_pct": f"rows with a blank {column}",
            "repeated_pct": f"rows that share their {column}",
            "duplicate_pct": "rows that have a duplicate",
            "late_pct": "late rows",
            "min": f"rows with too low a {column}",
            "max": f"rows with too high a {column}",
        }.get(self.check.metric or "")

    def _marked_damage(self, counts: Counts, what: str) -> str:
        marked, rows = counts.total(_MARKED), counts.total(0)
        if not marked:
            return f"The table now has no {what} there."
        usual = counts.usual_total(_MARKED) / (counts.usual_total(0) or 1)
        share = percent(marked / rows) + (f"; usually {percent(usual, 2)}" if counts.usual else "")
        sums = [
            f"{number(counts.total(place))} of {column.name}"
            for place, column in enumerate(self.sums, _SUMS)
            if counts.total(place)
        ]
        holding = f", holding {listing(sums)}" if sums else ""
        return f"{what[0].upper()}{what[1:]}: {marked:,.0f} of {rows:,.0f} ({share}){holding}."

    def _damage(self, counts: Counts) -> str:
        scale = self._scale(counts)
        usual = counts.usual_total(0) * scale
        parts = [f"It has {counts.total(0):,.0f} rows, against a usual {usual:,.0f}"]
        for place, column in enumerate(self.sums, _SUMS):
            now, usual = counts.total(place), counts.usual_total(place) * scale
            parts.append(f"{column.name} sums to {number(now)}, against {number(usual)}")
        return f"{'; '.join(parts)}."

    def _bad_values(self, counts: Counts) -> Iterator[str]:
        name = self.subject.name if self.subject else ""
        is_rule = self.check.metric in (None, "failing_rows")
        if is_rule and name in self.labels and self._may_name(name):
            cells = sorted(counts.cells[name].items(), key=lambda c: (-c[1][_MARKED], c[0]))
            shown = [f"{wording.shown(v)} ({n[_MARKED]:,.0f})" for (v, _), n in cells if n[_MARKED]]
            yield from [f"Their values of {name}: {listing(shown)}."] * bool(shown)


def _periods(
    check: FailingRows, known_bad: Sequence[datetime]
) -> tuple[set[int], dict[int, datetime]]:
    """The bad period and those before it, by number, and the numbers of those most like it.

    They are the same weekdays, or the same hour of other days. A young table has only the others.
    """
    if not check.bad_periods:
        return set(), {}
    start, unit = check.bad_periods[0][0], (check.period or {})["unit"]
    back = range(-1, -_USUAL_PERIODS - 1, -1)
    recent = [check.later(start, n) for n in back]
    days = {"day": 7, "minute": 1}.get(unit)
    alike = [check.later(start, days=n * days) for n in back] if days else recent
    bad = {*known_bad, *(first for first, _ in check.bad_periods)}
    starts = [start, *sorted({*alike, *recent} - bad, reverse=True)]
    return {n for n, first in enumerate(starts) if first in alike}, dict(enumerate(starts))


def _variance(counts: Counts) -> float:
    """Of one row's logarithm, in the bad period and the usual ones together."""
    periods = [n for n in (BAD, *counts.usual) if counts.total(_NUMBERS, n)]
    squares = sum(
        counts.total(_SQUARES, n) - counts.total(_LOGS, n) ** 2 / counts.total(_NUMBERS, n)
        for n in periods
    )
    return max(squares / (sum(counts.total(_NUMBERS, n) for n in periods) or 1), 1e-6)
