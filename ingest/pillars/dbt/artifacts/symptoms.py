"""Says in which way a period is bad, so that one fault is recognised across checks and tables."""

from collections import Counter
from collections.abc import Iterable

from pillars.dbt.artifacts.values import Row

TOO_FEW_ROWS, TOO_MANY_ROWS = "too_few_rows", "too_many_rows"
FAILING = ("fail", "warn")
TESTS_OF_REPEATS = ("unique", "dbt_utils.unique_combination_of_columns")
_LEFT_OUT = "more"
_MAX_LINES = 100
_MAX_FIELD = 300
_WORDS = {
    "null_pct": "nulls",
    "empty_pct": "empty",
    "shift_points": "distribution",
    "late_pct": "late_rows",
}


def symptom_of(finding: Row, column_name: str | None) -> str:
    """For a failing finding that does not name its own."""
    metric = finding["metric"] or "row_count"
    observed, upper_bound = finding["observed"], finding["upper_bound"]
    is_high = observed is not None and upper_bound is not None and observed > upper_bound
    if metric in ("row_count", "total_rows"):
        return TOO_MANY_ROWS if is_high else TOO_FEW_ROWS
    is_low = observed is not None and observed < (finding["lower_bound"] or 0)
    return _of_column(metric if is_low else _WORDS.get(metric, metric), column_name)


def grade_of(finding: Row) -> str:
    """For a failing finding that does not state its own."""
    kind, metric = finding["symptom"].partition(":")[0], finding["metric"] or "row_count"
    observed, expected = abs(finding["observed"] or 0), abs(finding["expected"] or 0)
    is_wrong = {
        TOO_FEW_ROWS: metric == "row_count" and not observed,
        TOO_MANY_ROWS: metric.startswith(("duplicate", "repeated")),
        "nulls": observed >= 99 or (observed >= 25 and expected < 1),
        "avg": 0 < 8 * min(observed, expected) <= max(observed, expected),
        "changed_past": True,
    }
    return "wrong" if is_wrong.get(kind) else "unusual"


def sees_of(check: str, metrics: Iterable[str]) -> list[str]:
    """For a check that does not state which symptoms or metrics it looks for."""
    broad = {"table_anomalies": ["*"], "reconciles": [TOO_FEW_ROWS, TOO_MANY_ROWS], "gaps": []}
    return broad.get(check, sorted(set(metrics)))


def seen_by_rule(test_name: str | None, column_name: str | None) -> str | None:
    """The symptom with which a check of periods would report the rows that fail this test."""
    if test_name == "not_null":
        return _of_column("nulls", column_name)
    return TOO_MANY_ROWS if test_name in TESTS_OF_REPEATS else None


def _of_column(name: str, column_name: str | None) -> str:
    column = (column_name or "").strip('"`').lower()
    return f"{name}:{column}" if column else name


def broadest_first(failing: list[Row]) -> list[Row]:
    """The whole table before a partition, and its rows before a column's values."""
    return sorted(
        failing,
        key=lambda finding: (
            finding["status"] != "fail",
            finding["partition_key"] is not None,
            finding["symptom"] not in (TOO_FEW_ROWS, TOO_MANY_ROWS),
        ),
    )


def describe_failures(failing: list[Row], failing_total: int) -> Row:
    """A result's `failing_periods` and `symptoms`."""
    kept = spread_over_periods(failing)
    lines = [
        (
            f"{finding['period_start']:%Y-%m-%d %H:%M:%S}" if finding["period_start"] else "",
            *(short_line(finding[name]) for name in ("symptom", "partition_key", "detail")),
        )
        for finding in kept
    ]
    symptoms = sorted({line[1] for line in lines})
    if (left_out := max(failing_total, len(failing)) - len(kept)) > 0:
        lines.append(("", _LEFT_OUT, "", f"and {left_out:,} more"))
    return {
        "failing_periods": "\n".join("\t".join(line) for line in lines) or None,
        "symptoms": "\n".join(symptoms) or None,
    }


def spread_over_periods(failing: list[Row], most: int = _MAX_LINES) -> list[Row]:
    """As many as fit, so that one period's many partitions hide no other period or symptom."""
    of_period: Counter[object] = Counter()
    of_symptom: Counter[object] = Counter()
    ranks = []
    for place, finding in enumerate(failing):
        symptom, period = finding["symptom"], finding["period_start"]
        ranks.append((of_period[symptom, period], of_symptom[symptom] > 0, place))
        of_period[symptom, period] += 1
        of_symptom[symptom] += 1
    return [failing[place] for place in sorted(rank[2] for rank in sorted(ranks)[:most])]


def short_line(value: str | None) -> str:
    value = " ".join((value or "").replace("\t", " ").splitlines())
    return value if len(value) <= _MAX_FIELD else value[: _MAX_FIELD - 1] + "…"
