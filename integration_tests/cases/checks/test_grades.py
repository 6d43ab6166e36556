"""A failing finding says what it means: its symptom, its grade and its scope."""

from datetime import datetime, timedelta

import pytest

from harness.checks import Cases

COLUMNS = {"at": "timestamp", "id": "bigint", "city": "text", "amount": "double"}
AT = {"timestamp_column": "at"}
CLEAN = {"to": "source('raw', 'clean')", **AT}


def day(number, count=60):
    start = datetime(2024, 1, 1) + timedelta(days=number)
    return [
        (start + timedelta(days=n / count), 1000 * number + n, f"city {n % 3}", 10.0 + n % 17)
        for n in range(count)
    ]


LAST_DAYS = {
    "clean": day(30),
    "empty": [],
    "quiet": day(30, 21),
    "busy": day(30, 180),
    "twice": day(30) * 2,
    "nulls": [(at, key, None, amount) for at, key, _, amount in day(30)],
    "cents": [(*row[:3], row[3] * 100) for row in day(30)],
    "some_cents": [(*row[:3], row[3] * (1 if row[1] % 5 else 100)) for row in day(30)],
    "dearer": [(*row[:3], row[3] * 2) for row in day(30)],
}
AMOUNT, CITY = {"column_name": "amount", **AT}, {"column_name": "city", **AT}
# The table, its check and arguments, and what the leading finding says.
MEANINGS = [
    ("empty", "table_anomalies", AT, "too_few_rows wrong table"),
    ("quiet", "table_anomalies", AT, "too_few_rows unusual table"),
    ("busy", "table_anomalies", AT, "too_many_rows unusual table"),
    ("twice", "table_anomalies", AT, "too_many_rows wrong table"),
    ("nulls", "table_anomalies", AT, "nulls:city wrong table"),
    ("cents", "table_anomalies", AT, "avg:amount wrong table"),
    ("some_cents", "table_anomalies", AT, "avg:amount wrong table"),
    ("dearer", "table_anomalies", AT, "avg:amount unusual table"),
    ("empty", "volume_anomalies", AT, "too_few_rows wrong table"),
    ("busy", "volume_anomalies", AT, "too_many_rows unusual table"),
    ("nulls", "metric_anomalies", CITY, "nulls:city wrong table"),
    ("cents", "metric_anomalies", AMOUNT, "avg:amount wrong table"),
    ("dearer", "metric_anomalies", AMOUNT, "avg:amount unusual table"),
    ("nulls", "distribution_shift", CITY, "nulls:city wrong table"),
    ("dearer", "distribution_shift", AMOUNT, "distribution:amount unusual table"),
    ("empty", "gaps", AT, "too_few_rows wrong table"),
    ("quiet", "reconciles", CLEAN | {"ratio": 1}, "too_few_rows wrong step"),
    ("quiet", "reconciles", CLEAN | {"ratio": 0.9}, "too_few_rows unusual step"),
    ("quiet", "reconciles", CLEAN, "too_few_rows wrong table"),
    ("dearer", "reconciles", CLEAN | {"sum": "amount", "sum_ratio": 1}, "sum:amount wrong step"),
]


@pytest.fixture(scope="module")
def run(new_project):
    cases = Cases()
    for name, last in LAST_DAYS.items():
        cases.table(name, COLUMNS, [row for number in range(30) for row in day(number)] + last)
    for number, (table, check, arguments, _) in enumerate(MEANINGS):
        cases.check(f"case_{number}", table, check, **arguments)
    return cases.run(new_project(), pillars_as_of="2024-02-01 00:10")


@pytest.mark.parametrize("number", range(len(MEANINGS)))
def test_a_failing_finding_states_its_meaning(run, number):
    finding = run[f"case_{number}"].failing[0]
    assert "{symptom} {grade} {scope}".format(**finding) == MEANINGS[number][-1], finding["detail"]
