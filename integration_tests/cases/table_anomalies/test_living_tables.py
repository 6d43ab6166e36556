"""Mornings with tables whose rows change after they land, and the faults that hide among them."""

import random
from datetime import date, datetime, timedelta

import pytest

from harness.checks import Cases

duckdb_only = pytest.mark.only("duckdb")

START, FIRST_MORNING, MORNINGS = datetime(2024, 3, 1), 40, 11
STOPPED_FOR = FIRST_MORNING + 7  # the first day whose orders never get a carrier
FAULT = 4  # the morning of the other faults
STEPS = ("placed", "packed", "sent", "arrived")
ORDERS = {"at": "timestamp", "leg": "text", "carrier": "text"}
ORDERS |= {"rating": "double", "weight_kg": "double"}


def each_row(today, count):
    """Each row with its own dice, which fall the same way on every morning."""
    for day in range(today):
        rng = random.Random(day)
        for n in range(count):
            at = START + timedelta(days=day, seconds=86400 * n // count)
            yield at, today + 0.25 - day - n / count, [rng.random() for _ in range(4)]


def orders(today):
    """With no update time, and no name that gives a column away."""
    for at, age, (pace, pick, rates, weight) in each_row(today, 150):
        step = min(3, int(age / (0.4 + 1.9 * pace)))
        has_carrier = step >= 2 and (at - START).days < STOPPED_FOR
        yield (
            at,
            STEPS[step],
            ("post", "van", "bike")[int(3 * pick)] if has_carrier else None,
            round(1 + 4 * pick, 1) if step == 3 and rates < 0.6 else None,
            round((1 + 3 * weight) * (1.7 if step else 1), 2),
        )


def reviewed(today):
    """One step, on the third day, which only the update time tells from a fault."""
    for at, age, dice in each_row(today, 60):
        is_done = age > 2.25
        score = 1 + 9 * dice[0] if is_done else None
        yield at, at + timedelta(days=2 if is_done else 0), "done" if is_done else "open", score


def overnight(today):
    """Filled in after a day, so that only the newest day lacks values."""
    for at, age, dice in each_row(today, 60):
        is_done = age > 1.25
        yield at, at + timedelta(days=is_done), 1 + 9 * dice[0] if is_done else None


def loaded_late(today, is_short):
    for at, age, dice in each_row(today, 300):
        is_late = dice[0] >= 0.45
        is_lost = is_short and (at - START).days == FIRST_MORNING - 1 and dice[1] < 0.7
        if (age > 1.25 or not is_late) and not is_lost:
            yield at, at + timedelta(days=is_late)


def half_late(today):
    return [(at,) for at, age, dice in each_row(today, 300) if age > 1.25 or dice[0] < 0.45]


def baskets(today, is_lost):
    """A dozen rows at a time. Station 0 has a tenth of them. The others are shut at times."""
    for day in range(today):
        rng = random.Random(day)
        shut = {station for station in range(1, 60) if rng.random() < 0.03}
        for _ in range(150):
            at = START + timedelta(days=day, seconds=rng.triangular(0, 86399))
            station = 0 if rng.random() < 0.1 else rng.randrange(1, 60)
            if station not in shut and not (is_lost and not station and day == today - 1):
                yield from ((at, f"station {station}", 10 + n + rng.random()) for n in range(12))


def overwritten(today, factor):
    for at, _, dice in each_row(today, 40):
        is_hit = (at - START).days == FIRST_MORNING + FAULT - 15
        yield at, (10 + 5 * dice[0]) * (factor if is_hit else 1)


def by_month(morning):
    """A backfill raises each month, and two days later a filter cuts it by 5%."""
    factor = 1.03 if morning < FAULT else 1.03 * 0.95
    for month in range(1, 13):
        yield date(2023, month, 1), (1000.0 + 7 * month) * (1 if morning < FAULT - 2 else factor)


def tables(morning):
    """Their columns, rows and arguments."""
    today, at = FIRST_MORNING + morning, {"at": "timestamp"}
    daily = {"timestamp_column": "at"}
    made = {"orders": (ORDERS, orders(today), daily)}
    if morning <= FAULT:
        loads = at | {"touched": "timestamp"}
        review = loads | {"leg": "text", "score": "double"}
        station = at | {"station": "text", "price": "double"}
        members = 1000 + 3 * morning if morning < FAULT else 959
        made |= {
            "reviewed": (review, reviewed(today), daily),
            "overnight": (loads | {"score": "double"}, overnight(today), daily),
            "loaded_late": (loads, loaded_late(today, False), daily),
            "loaded_short": (loads, loaded_late(today, True), daily),
            "half_late": (at, half_late(today), daily),
            "baskets": (station, baskets(today, morning == FAULT), daily),
            "overwritten": (
                at | {"amount": "double"},
                overwritten(today, 100 if morning == FAULT else 1),
                daily,
            ),
            "by_month": (
                {"at": "date", "revenue": "double"},
                by_month(morning),
                daily | {"period": "month", "ignore": "2024-01-01..2024-12-31"},
            ),
            "members": ({"id": "bigint"}, [(n,) for n in range(members)], {}),
        }
    return made


@pytest.fixture(scope="module")
def said(new_project):
    """For each table, the sentences of each morning's failures, charted ones included, and
    under `NAME in dbt` the test's status."""
    project, found = new_project(), {}
    for morning in range(MORNINGS):
        cases = Cases()
        for name, (columns, rows, arguments) in tables(morning).items():
            cases.table(name, columns, rows)
            cases.check(name, name, "table_anomalies", **arguments)
        now = START + timedelta(days=FIRST_MORNING + morning, hours=6)
        run = cases.run(project, pillars_as_of=now)
        for name in cases.tables:
            findings = run[name].payload["findings"]
            failing = [row["detail"] for row in findings if row["status"] == "fail"]
            found.setdefault(f"{name} in dbt", []).append(run[name].status)
            found.setdefault(name, []).append(failing)
        assert project.pillars("ingest").code == 0
    found["why"] = project.pillars("why", "raw.orders", "--show-values").stdout
    return found


@duckdb_only
def test_rows_that_move_through_steps_are_quiet_until_a_column_is_no_longer_filled_in(said):
    *quiet, due = said["orders"]
    assert quiet[:-1] == [[]] * (MORNINGS - 2)
    assert any("has carrier null in 100% of rows on 2024-04-17" in sentence for sentence in due)


@duckdb_only
def test_why_does_not_blame_the_step_that_young_rows_are_at(said):
    assert "Rows with a null carrier" in said["why"]
    assert "leg" not in said["why"]


@duckdb_only
@pytest.mark.parametrize("name", ["reviewed", "overnight", "loaded_late"])
def test_an_update_time_shows_on_the_first_morning_that_rows_mature(said, name):
    assert said[name] == [[]] * (FAULT + 1)


@duckdb_only
def test_a_short_first_day_is_reported_once_its_late_rows_have_had_their_time(said):
    assert said["loaded_short in dbt"][:4] == ["pass", "pass", "pass", "warn"]
    assert "rows on 2024-04-09" in said["loaded_short"][3][0]


@duckdb_only
def test_the_share_of_rows_that_comes_late_is_learned(said):
    assert "loaded 1" in said["half_late"][0][0]
    assert said["half_late"][FAULT] == []


@duckdb_only
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("baskets", "has no rows with"),
        ("overwritten", "has a typical amount of 1,2"),
        ("by_month", "a total revenue that is 5% lower"),
        ("members", "5% fewer rows"),
    ],
)
def test_a_table_is_quiet_until_the_morning_of_its_fault(said, name, words):
    *before, [sentence] = said[name]
    assert before == [[]] * FAULT
    assert words in sentence
    assert said[f"{name} in dbt"][FAULT] == "warn"


def test_a_first_morning_says_which_columns_it_is_learning(new_project):
    cases, daily = Cases(), {"timestamp_column": "at"}
    columns = {"at": "timestamp", "touched": "timestamp", "leg": "text", "score": "double"}
    cases.table("reviewed", columns, reviewed(20))
    cases.check("watched", "reviewed", "table_anomalies", **daily)
    cases.check("kept", "reviewed", "reconciles", to="source('raw', 'reviewed')", ratio=1, **daily)
    run = cases.run(new_project(), pillars_as_of=START + timedelta(days=20, hours=6))
    assert (run["watched"].status, run["kept"].status) == ("pass", "pass"), run.output
    [finding] = run["watched"].findings
    assert "rows change as they age in leg, score, where it is learning" in finding["detail"]


def in_two_day_steps(today):
    for at, age, _ in each_row(today, 60):
        yield at, STEPS[min(int(age - 0.25) // 2, 2)], "van" if age > 4.25 else None, 3.0, 2.0


def broken_for_days(today):
    """It does not mature: a column jumps to null at noon, and stays so."""
    for at, age, dice in each_row(today, 150):
        yield at, STEPS[int(4 * dice[0])], "van" if age > 3.75 else None, 3.0, 2.0


def test_with_no_history_a_ramp_shows_that_rows_mature_and_a_jump_does_not(new_project):
    """An ephemeral model never has history."""
    project, cases, models = new_project(), Cases(), []
    made = {
        "ramp": orders(FIRST_MORNING),
        "handover": in_two_day_steps(FIRST_MORNING),
        "jump": broken_for_days(FIRST_MORNING),
    }
    for name, rows in made.items():
        cases.table(name, ORDERS, rows)
        cases.check(name, name, "table_anomalies", timestamp_column="at")
        test = {"name": f"ephemeral_{name}", "arguments": {"timestamp_column": "at"}}
        models.append(
            {
                "name": f"of_{name}",
                "config": {"materialized": "ephemeral"},
                "columns": [{"name": column, "data_type": type} for column, type in ORDERS.items()],
                "data_tests": [{"pillars.table_anomalies": test}],
            }
        )
        project.write(f"models/of_{name}.sql", f"select * from {{{{ source('raw', '{name}') }}}}")
    project.write("models/ephemeral.yml", {"models": models})
    cases.install(project)
    now = START + timedelta(days=FIRST_MORNING, hours=6)
    run = project.dbt("test", "--select", "source:raw+", pillars_as_of=now)
    for prefix in ("", "ephemeral_"):
        assert [run[prefix + name].status for name in made] == ["pass", "pass", "warn"], run.output
