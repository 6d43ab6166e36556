"""What state needs of a check's findings: those that fail, and whether each period has changed."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from zlib import crc32

from pillars.dbt.artifacts.symptoms import (
    TOO_FEW_ROWS,
    TOO_MANY_ROWS,
    short_line,
    spread_over_periods,
)
from pillars.dbt.artifacts.values import NUMBERED_GROUP, Row

_MOST = 300
# These learn nothing from the past, so their verdict on a period is the same in window and chart.
FIXED_RULES = ("pillars.gaps", "pillars.reconciles")


def for_state(
    test_name: str, of_periods: Sequence[Row], failing: list[Row], checked_at: datetime | None
) -> Row:
    """A result's `bad_findings` and `period_digests`. `failing` includes the charted periods."""
    measured = defaultdict(list)
    for finding in of_periods:
        observed = finding["observed"] and f"{finding['observed']:.9g}"
        measured[finding["period_start"]].append(
            NUMBERED_GROUP.sub("#", str(finding["partition_key"]))
            + f"|{finding['metric']}|{observed}"
        )
    periods = sorted(measured)
    digests = {
        period: f"{crc32(str([period, *sorted(measured[period])]).encode()):x}"
        for period in (periods if test_name not in FIXED_RULES else ())
    }
    bad = []
    for row in spread_over_periods(failing, _MOST):
        period = row["period_start"]
        # A check without a time column dates its finding by its run: it is about the whole table.
        if period and checked_at and abs(period - checked_at) < timedelta(seconds=1):
            if not row["in_window"]:
                continue
            period = None
        place = bisect_left(periods, period) if period else 0
        ratio = _ratio(row)
        is_count = row["symptom"] in (TOO_FEW_ROWS, TOO_MANY_ROWS) and row["metric"] == "row_count"
        is_mild = is_count and test_name != "pillars.reconciles" and 0.5 < (ratio or 0) < 2
        # A fixed ratio was not stated as such before findings had a scope.
        is_step = row["scope"] == "step" or (not row["scope"] and row["usual_ratio"] == 1)
        stored = {
            "symptom": row["symptom"],
            "sentence": short_line(row["detail"]),
            "period": period,
            "partition": short_line(row["partition_key"]),
            "metric": row["metric"] or "row_count",
            "subject": row["subject"],
            "size": row["size"] or _size(row, ratio if is_count else None),
            "grade": "wrong" if is_step and not row["scope"] else row["grade"],
            "scope": "step" if is_step else None,
            "status": row["status"],
            "in_window": row["in_window"],
            "is_mild": is_mild or None,
            "follows": periods[place - 1] if place else None,
            "digest": digests.get(period),
        }
        bad.append({name: value for name, value in stored.items() if value not in (None, "")})
    _renumber(bad)
    as_json = json.dumps(bad, default=str, ensure_ascii=False, separators=(",", ":"))
    return {
        "bad_findings": as_json if bad else None,
        "period_digests": " ".join(digests.values()) or None,
    }


def _renumber(bad: list[Row]) -> None:
    """A private group's number changes with its size, so state knows it as a period's nth worst."""
    seen: Counter[object] = Counter()
    for row in sorted(bad, key=lambda row: -row.get("size", 0)):
        if NUMBERED_GROUP.match(row.get("partition", "")):
            seen[kind := (row.get("period"), row["symptom"], row["metric"])] += 1
            row["partition"] = f"#{seen[kind]}"


def _ratio(finding: Row) -> float | None:
    observed, expected = finding["observed"], finding["expected"]
    return observed / expected if observed is not None and expected else None


def _size(finding: Row, ratio: float | None) -> float | None:
    """Counts differ from day to day, so theirs is a share of what was expected."""
    if ratio is not None:
        return abs(ratio - 1)
    observed, expected = finding["observed"], finding["expected"]
    return None if observed is None or expected is None else float(abs(observed - expected))
