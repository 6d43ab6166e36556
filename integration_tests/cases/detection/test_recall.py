"""The narrow learned checks take old periods from history, and judge as if they had read them."""

import json
import random
import re
from datetime import datetime, timedelta

import pytest

from harness.checks import Cases

START, DAYS = datetime(2024, 1, 1, 6), 100
COLUMNS = {"at": "timestamp", "shop": "text", "remark": "text", "amount": "double"}
AT = {"timestamp_column": "at"}
CHECKS = {
    "volume": ("volume_anomalies", {"partition_by": "shop"}),
    "metric": (
        "metric_anomalies",
        {"column_name": "amount", "metrics": ["null_pct", "sum", "avg"]},
    ),
    "codes": ("distribution_shift", {"column_name": "floor(length(remark) / 2)"}),
    "shift": ("distribution_shift", {"column_name": "remark"}),
}
HOURLY = {"column_name": "amount", "metrics": "sum", "period": "hour", "timezone": "Asia/Kolkata"}
LEARNED, STEADY, MENDED, RESTATED = 1, 2, 3, 4
MODEL = """{{{{ config(materialized='view') }}}}
select "at", case when cast("at" as date) = date '2024-02-09' then {} else 1 end * amount as amount
from {{{{ source('raw', 'orders') }}}}"""


def orders(step):
    """An old day is backfilled, a recent one is spoiled in place, and then all are restated."""
    for day in range(DAYS + step):
        rng = random.Random(day)
        for n in range(4 if day == 60 and step < MENDED else rng.randint(25, 35)):
            amount = rng.randint(1000, 1300) / 100 * (3 if step >= RESTATED else 1)
            remark = rng.choice(["zq one", "zq one", "zq two", None])
            if day == 95 and step >= MENDED:
                amount, remark = 100 * amount, "zq three"
            yield START + timedelta(days=day, minutes=n), "ab"[n % 2], remark, amount


def days_read(project, name):
    """How many days of the table pass the filters under which a test read more than their times."""
    log = (project.folder / "logs/dbt.log").read_text().rpartition("Running with dbt")[2]
    sent = [sql for sql in log.split("On test.shop.") if sql.startswith(f"{name}.")]
    filters = [
        found
        for sql in sent
        if "as encoded" in sql or re.search(r"(?m)^\s*findings as", sql)
        for found in re.findall(r'(?m)^\s*where ("at" >= [^\n]*?)(?: offset 0)?\s*$', sql)
    ]
    query = (
        f'select count(distinct cast("at" as date)) as days from {project.database.schema}.orders'
    )
    return project.database.query(f"{query} where {' or '.join(filters)}")[0]["days"]


@pytest.fixture(scope="module")
def runs(new_project):
    project, done = new_project(), []
    for step in range(RESTATED + 1):
        cases = Cases()
        cases.table("orders", COLUMNS, orders(step))
        for name, (test, arguments) in CHECKS.items():
            cases.check(name, "orders", test, **AT, **arguments)
            if step > LEARNED:
                afresh = {"where": f"{step} = {step}"}
                cases.check(f"{name}_afresh", "orders", test, afresh, **AT, **arguments)
        metrics = "max" if step == MENDED else "avg"
        cases.check(
            "edited", "orders", "metric_anomalies", column_name="amount", metrics=metrics, **AT
        )
        cases.check("by_hour", "orders", "metric_anomalies", **AT, **HOURLY)
        cases.check(
            "by_hour_afresh",
            "orders",
            "metric_anomalies",
            {"where": f"{step} = {step}"},
            **AT,
            **HOURLY,
        )
        cases.check("ranges", "orders", "distribution_shift", column_name="amount", **AT)
        cases.install(project)
        test = {"name": "of_model", "arguments": AT | {"column_name": "amount"}}
        listed = {"name": "priced", "data_tests": [{"pillars.metric_anomalies": test}]}
        project.write("models/priced.yml", {"models": [listed]})
        project.write("models/priced.sql", MODEL.format(1 if step < MENDED else 2))
        as_of = START + timedelta(days=DAYS + step)
        run = project.dbt("build", "--select", "source:raw+", pillars_as_of=as_of)
        run.days = {name: days_read(project, name) for name in [*CHECKS, "edited", "of_model"]}
        done.append(run)
        project.database.query(f"drop view {project.database.schema}.priced")
        assert project.pillars("ingest").code == 0
    return done


def verdicts(result):
    numbers = ("observed", "expected", "lower_bound", "upper_bound")
    return {
        (row["period_start"], row["partition_key"], row["metric"]): (
            row["status"],
            row["detail"],
            pytest.approx([row[name] for name in numbers]),
        )
        for row in result.payload["findings"]
    }


def test_hours_of_another_zone_are_recalled_too(runs):
    recalled, afresh = (runs[STEADY][name].payload for name in ("by_hour", "by_hour_afresh"))
    assert [row["detail"] for row in recalled["findings"]] == [
        row["detail"] for row in afresh["findings"]
    ]
    stored = [len(json.loads(payload["baseline"])["profiles"]) for payload in (recalled, afresh)]
    assert stored[0] <= 2 < 35 < stored[1]


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("step", [STEADY, MENDED, RESTATED])
def test_findings_are_those_of_a_run_with_no_history(runs, name, step):
    recalled, afresh = verdicts(runs[step][name]), verdicts(runs[step][f"{name}_afresh"])
    assert len(recalled) >= 30
    assert {key: (*row[:2], row[2].expected) for key, row in recalled.items()} == afresh


@pytest.mark.parametrize("name", CHECKS)
def test_a_daily_run_reads_the_chart_and_one_older_day(runs, name):
    assert runs[0].days[name] == 88 - 1  # today has no rows yet
    assert runs[STEADY].days[name] == 31
    assert runs[MENDED].days[name] == 32  # and the day that was backfilled


@pytest.mark.parametrize("name", ["metric", "shift"])
def test_a_day_that_was_spoiled_in_place_fails(runs, name):
    found = verdicts(runs[MENDED][name])
    assert {key[0][:10] for key, row in found.items() if row[0] == "fail"} == {"2024-04-05"}


def test_a_restated_past_is_read_again(runs):
    assert runs[RESTATED].days["metric"] > 84 > runs[RESTATED].days["shift"]


@pytest.mark.parametrize("name", ["edited", "of_model"])
def test_a_new_argument_or_new_code_reads_everything(runs, name):
    assert runs[MENDED].days[name] > 84 > runs[STEADY].days[name]


def test_only_new_periods_are_stored_and_no_value_that_may_not_be_named(runs):
    assert len(json.loads(runs[STEADY]["shift"].payload["baseline"])["profiles"]) == 1
    assert not [run for run in runs if "zq" in run["shift"].raw["compiled_code"]]


def test_numbers_that_fall_into_ranges_are_not_stored(runs):
    assert list(json.loads(runs[LEARNED]["ranges"].payload["baseline"])["profiles"]) == [
        "too_large"
    ]
    assert runs[RESTATED]["ranges"].findings[0]["status"] == "pass"
    assert "2024-04-05" in str(
        [row for row in runs[MENDED]["ranges"].payload["findings"] if row["status"] == "fail"]
    )


@pytest.mark.only("duckdb")
def test_too_many_values_are_not_stored_and_not_tried_again(new_project):
    project, cases = new_project(), Cases()
    cases.table("wide", {"at": "timestamp", "id": "text"}, [(START, str(n)) for n in range(20001)])
    cases.check("wide", "wide", "distribution_shift", column_name="id", show_values=True, **AT)
    first = cases.run(project, pillars_as_of=START + timedelta(days=1))["wide"]
    assert project.pillars("ingest").code == 0
    second = project.dbt("test", "--select", "wide", pillars_as_of=START + timedelta(days=1))[
        "wide"
    ]
    assert list(json.loads(first.payload["baseline"])["profiles"]) == ["too_large"]
    assert "baseline" not in second.payload
    assert first.findings == second.findings != []
