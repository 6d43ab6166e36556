"""Where a changed past differs from the record that `table_anomalies` kept of it.

The record has the row count of each settled period, and for a few periods the counts of each
column's common values, each known only by a digest.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pillars.compare import wording
from pillars.compare.breakdowns import Cells, count_by, label
from pillars.compare.segments import NULL, Breakdown, Fault, Segment, Tally, find_segment
from pillars.compare.warehouse import Warehouse
from pillars.history.writers.base import DatabaseError
from pillars.privacy import Privacy
from pillars.status.assets import Row
from pillars.status.failing_rows import FailingRows
from pillars.text.terminal import counted
from pillars.why.table import Evidence, columns_of, rows_in

_MOST_PERIODS = 200
_MOST_VALUES = 500
_LEAST_MOVE = 0.02  # of a period's rows: a few always come late, or are erased
_UNNAMED = "a value that is gone "  # and then its digest


def examine_past(
    warehouse: Warehouse, check: FailingRows, record: Row, inputs: Sequence[str], privacy: Privacy
) -> Evidence:
    """`inputs` are the relations above the table, which may still hold a value that it has lost."""
    then = {int(period): rows for period, rows in record.get("rows", {}).items()}
    profiles = {int(period): profile for period, profile in record.get("witnesses", {}).items()}
    periods = sorted({*sorted(then)[-_MOST_PERIODS:], *profiles.keys() & then.keys()})
    starts = {period: check.start_of(period) for period in periods} if check.period else {}
    rows, period_sql = rows_in(check, starts)
    recorded = _tallies(record, profiles)
    columns = [column for column in columns_of(warehouse, check) if column.name in recorded]
    labels = {column.name: label(warehouse, column) for column in columns}
    cells = count_by(warehouse, rows, labels, ["1"], period_sql)
    now = {period: cells[""].get(("", period), [0])[0] for period in periods}
    moved = [p for p in periods if abs(now[p] - then[p]) > _LEAST_MOVE * then[p]]
    if not moved:
        return Evidence(["Its earlier rows are as many as they were, so their values changed."])

    before, after = (sum(counts[period] for period in moved) for counts in (then, now))
    where = "It has"
    if starts:
        where = _which_periods(check, [starts[period] for period in moved], periods, privacy)
    found = Evidence([f"{where} {wording.rows_change(before, after)}."])
    breakdowns = [_breakdown(name, recorded[name], cells, moved) for name in labels]
    if segment := find_segment(breakdowns, Fault(1 if after > before else -1)):
        segment = _named(warehouse, segment, inputs, cells)
        is_known = not any(value.startswith(_UNNAMED) for value in segment.values)
        found.segments = [segment.shown_if(is_known and privacy.may_name_values(segment.column))]
        what = "extra rows" if after > before else "missing rows"
        found.sentences.append(wording.as_sentence(wording.held_by(what, found.segments)))
    return found


def _which_periods(
    check: FailingRows, starts: Sequence[datetime], periods: Sequence[int], privacy: Privacy
) -> str:
    unit = (check.period or {})["unit"].replace("minute", "period")
    first, last = map(check.name_of, (starts[0], starts[-1]))
    when = f" ({first} to {last})" if starts[1:] else f" ({first})"
    when *= not privacy.is_marked(str(check.time).strip('"`'))
    verb = "have" if starts[1:] else "has"
    return f"{len(starts):,} of {counted(len(periods), f'earlier {unit}')}{when} now {verb}"


def _tallies(record: Row, profiles: dict[int, Row]) -> dict[str, dict[tuple[str, int], float]]:
    """By column, then by digest and period: the rows then. The format is stored_profiles.sql's."""
    found: dict[str, dict[tuple[str, int], float]] = defaultdict(dict)
    for period, profile in profiles.items():
        scale = 1.0
        for number, digest, *fields in (entry.split(" ") for entry in profile["text"].split(",")):
            if digest == "=":
                scale = profile["rows"] / float(fields[0] or profile["rows"])  # it may be a sample
            elif int(number) > 0:
                name = record["columns"][int(number) - 1][0]
                found[name][digest, period] = float(fields[0]) * scale
    return found


def _breakdown(
    column: str, recorded: dict[tuple[str, int], float], cells: Cells, moved: Sequence[int]
) -> Breakdown:
    """A private column's digests are keyed, so its values are known again by their counts."""
    periods = sorted({period for _, period in recorded} & {*moved})
    then, now = (
        {key: tuple(counts.get((key, period), 0) for period in periods) for key, _ in counts}
        for counts in (recorded, {key: amounts[0] for key, amounts in cells[column].items()})
    )
    now.pop(NULL, None)
    digests = {value: _digest(value) for value in now if _digest(value) in then}
    for value in sorted(now.keys() - digests.keys()):
        twins = (key for key in then if then[key] == now[value] and key not in digests.values())
        digests[value] = next(twins, "")
    names = {digest: value for value, digest in digests.items()}
    tallies = {}
    for digest, counts in then.items():
        value = names.get(digest, _UNNAMED + digest)
        tallies[value] = Tally(sum(counts), sum(counts), sum(now.get(value, ())))
    # Rows that cannot be traced to a recorded value would make every value look lost.
    untraced = sum(sum(now[value]) for value in now if not digests[value])
    is_traced = 10 * untraced <= sum(map(sum, now.values())) and any(digests.values())
    return Breakdown(column, tallies if is_traced else {})


def _named(warehouse: Warehouse, segment: Segment, inputs: Sequence[str], cells: Cells) -> Segment:
    """A value that is gone is the one with its digest in an input, or the only one left over."""
    unnamed = [value for value in segment.values if value.startswith(_UNNAMED)]
    present = {NULL, *(value for value, _ in cells[segment.column])}
    for relation in inputs if unnamed else ():
        with suppress(DatabaseError, StopIteration):  # it may not have that column
            sql = label(warehouse, warehouse.rows_of(relation).column(segment.column))
            query = f"select distinct {sql} from {relation} limit {_MOST_VALUES}"
            absent = sorted({value for (value,) in warehouse.query(query)} - present)
            gone = [value for value in absent if _UNNAMED + _digest(value) in unnamed] or absent
            if len(gone) == len(unnamed):
                return replace(
                    segment, values=(*(v for v in segment.values if v in present), *gone)
                )
    return segment


def _digest(value: str) -> str:
    return hashlib.md5(value.encode(), usedforsecurity=False).hexdigest()[:6]
