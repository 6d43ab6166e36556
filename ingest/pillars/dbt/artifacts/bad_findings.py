"""What state needs of a check's findings: those that fail, and whether each period has changed."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from zlib import crc32

from pillars.dbt.artifacts.symptoms import (
    TOO_FEW_ROWS,
    TOO_MANY_ROWS,
    broadest_first,
    short_line,
    spread_over_periods,
)
from pillars.dbt.artifacts.values import Row, number, text

_MOST = 300
# Their verdict on a period is the same whenever they reach it, so it needs no digest.
_FIXED_RULES = ("gaps", "reconciles")


def for_state(
    check: str,
    entries: Sequence[Row],
    findings: Sequence[Row],
    failing: list[Row],
    checked_at: datetime | None,
) -> Row:
    """`findings` were read from the payload's `entries`, and `failing` are those in the window."""
    measured = defaultdict(list)
    for finding in findings:
        if finding["period_start"]:
            observed = finding["observed"] and f"{finding['observed']:.9g}"
            measured[finding["period_start"]].append(
                f"{finding['partition_key']}|{finding['metric']}|{observed}"
            )
    periods = sorted(measured)
    digests = {
        period: f"{crc32(str([period, *sorted(measured[period])]).encode()):x}"
        for period in (periods if check not in _FIXED_RULES else ())
    }
    entry_of = {id(finding): entry for finding, entry in zip(findings, entries, strict=True)}
    bad = []
    for row in spread_over_periods(failing + bad_before_window(findings), _MOST):
        period, entry = row["period_start"], entry_of[id(row)]
        # A check without a time column dates its finding by its run: it is about the whole table.
        if period and checked_at and abs(period - checked_at) < timedelta(seconds=1):
            if not row["in_window"]:
                continue
            period = None
        place = bisect_left(periods, period) if period else 0
        ratio = _ratio(row)
        is_count = row["symptom"] in (TOO_FEW_ROWS, TOO_MANY_ROWS) and row["metric"] == "row_count"
        # A fixed ratio was not stated as such before findings had a scope.
        is_step = row["scope"] == "step" or (not row["scope"] and entry.get("usual_ratio") == 1)
        stored = {
            "symptom": row["symptom"],
            "sentence": short_line(row["detail"]),
            "period": period,
            "partition": short_line(row["partition_key"]),
            "metric": row["metric"] or "row_count",
            "subject": text(entry.get("subject"), 1000),
            "size": number(entry.get("size")) or _size(row, ratio if is_count else None),
            "grade": "wrong" if is_step and not row["scope"] else row["grade"],
            "scope": "step" if is_step else None,
            "status": row["status"],
            "in_window": row["in_window"],
            "is_mild": (is_count and "ratio" not in entry and 0.5 < (ratio or 0) < 2) or None,
            "follows": periods[place - 1] if place else None,
            "digest": digests.get(period),
        }
        bad.append({name: value for name, value in stored.items() if value not in (None, "")})
    as_json = json.dumps(bad, default=str, ensure_ascii=False, separators=(",", ":"))
    return {
        "bad_findings": as_json if bad else None,
        "period_digests": " ".join(digests.values()) or None,
    }


def bad_before_window(findings: Sequence[Row]) -> list[Row]:
    """The failing findings of periods that are only charted, the broadest first."""
    earlier = (row for row in findings if row["period_start"] and not row["in_window"])
    return broadest_first([row for row in earlier if row["status"] in ("fail", "warn")])


def _ratio(finding: Row) -> float | None:
    observed, expected = finding["observed"], finding["expected"]
    return observed / expected if observed is not None and expected else None


def _size(finding: Row, ratio: float | None) -> float | None:
    """Counts differ from day to day, so theirs is a share of what was expected."""
    if ratio is not None:
        return abs(ratio - 1)
    observed, expected = finding["observed"], finding["expected"]
    return None if observed is None or expected is None else float(abs(observed - expected))
