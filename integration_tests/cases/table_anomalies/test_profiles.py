"""Six runs over tables that live: what a run recalls, reads, and learns of the past."""

import json
import math
import random
import re
from datetime import date, datetime, timedelta

import pytest

from harness.checks import Cases

pytestmark = pytest.mark.only("duckdb")

START = datetime(2024, 3, 1, 6)
TODAYS = (50, 51, 52, 52.25, 53, 90)  # days from the start
RERUN, LAST_DAILY, AFTER_PAUSE = 3, 4, 5
COLUMNS = {"at": "timestamp", "id": "bigint", "channel": "text", "amount": "double"}
SEEDS = range(3)


def day_rows(day, count=40):
    rng = random.Random(day)
    start = START + timedelta(days=day)
    return [
        (start + timedelta(minutes=20 * n), day * 100 + n, "abc"[n % 3], rng.randint(100, 130))
        for n in range(count)
    ]


def steady(today):
    return [row for day in range(int(today)) for row in day_rows(day)]


def eventful(seed, today):
    """Days that are missing, short of late rows or spoiled, each until a day of its own."""
    rng, rows = random.Random(seed), []
    for day in range(int(today)):
        trouble, mended = rng.randrange(16 if day < 44 else 6), day + rng.choice((2, 3, 5, 99))
        made = day_rows(day)
        if day == 40:
            made = []
        elif today < mended and day > 14:
            made = {
                0: [],
                1: made[:37],
                2: [(*row[:3], None) for row in made],
                3: [row for row in made if row[2] != "a"],
            }.get(trouble, made)
        rows += made
    return rows


def refunded(today):
    """Refunds lower each day's sum by up to 2% a day. Two columns follow the age of the row."""
    for day in range(int(today)):
        rng, age = random.Random(day), int(today) - day
        kept = math.prod(1 - rng.uniform(0, 0.02) for _ in range(min(age, 45)))
        for n, row in enumerate(day_rows(day)):
            yield *row[:3], row[3] * kept, age, 5 - n % min(age, 5)


def restamped(today):
    """Each day, one row in 25 is updated, and so moves to that day."""
    rng, stamps = random.Random(0), [0] * 3000
    for day in range(-60, int(today)):
        for n in rng.sample(range(3000), 120):
            stamps[n] = day
    return [(START + timedelta(days=day), n, n % 50) for n, day in enumerate(stamps)]


def versions(today):
    """A snapshot that records its first changes."""
    changed = range(30 if today > TODAYS[0] else 0)
    rows = [(n, f"{n}-1", date(2024, 4, 21) if n in changed else None) for n in range(200)]
    return rows + [(n, f"{n}-2", None) for n in changed]


def tables(step, today):
    made = {f"eventful_{seed}": (COLUMNS, eventful(seed, today)) for seed in SEEDS}
    if step in (2, LAST_DAILY):
        made |= {f"{name}_afresh_{step}": table for name, table in made.items()}
    made["steady"] = (COLUMNS, steady(today))
    if step == AFTER_PAUSE:
        return {"steady": (COLUMNS, [row for row in steady(today) if row[1] // 100 != 54])}
    cut = 0.98 if step == LAST_DAILY else 1
    made["trimmed"] = (COLUMNS, [(*row[:3], row[3] * cut) for row in steady(today)])
    respelled = {"a": "x"} if step == LAST_DAILY else {}
    made["respelled"] = (
        COLUMNS,
        [
            (at, n, respelled.get(channel, channel) if n // 100 == 41 else channel, amount)
            for at, n, channel, amount in steady(today)
        ],
    )
    made["unmarked"] = (
        {"at": "timestamp", "remark": "text"},
        [
            (row[0], respelled.get(row[2], row[2]) if row[1] // 100 == 23 else row[2])
            for row in steady(today)
        ],
    )
    made["refunded"] = (COLUMNS | {"elapsed": "bigint", "recency": "bigint"}, refunded(today))
    made["restamped"] = ({"at": "timestamp", "id": "bigint", "size": "bigint"}, restamped(today))
    return made


def days_read(project, table):
    """How many of a table's days pass the filters of the queries that read its columns."""
    log = (project.folder / "logs/dbt.log").read_text().rpartition("Running with dbt")[2]
    filters = re.findall(rf'\."{table}"\s+where\s+("at" >= [^\n]* and \("at" >= [^\n]*)', log)
    query = f'select count(distinct cast("at" as date)) as days from {table}'
    [row] = project.database.query(f"{query} where {' or '.join(filters)}")
    return row["days"]


@pytest.fixture(scope="module")
def runs(new_project):
    project, done = new_project(), []
    for step, today in enumerate(TODAYS):
        cases = Cases()
        for name, table in tables(step, today).items():
            cases.table(name, *table)
            cases.check(name, name, "table_anomalies", timestamp_column="at")
        if step < 2:
            columns = {"id": "bigint", "dbt_scd_id": "text", "dbt_valid_to": "date"}
            cases.table("versions", columns, versions(today))
            cases.check("versions", "versions", "table_anomalies")
        run = cases.run(project, pillars_as_of=START + timedelta(days=today))
        run.days_read = days_read(project, "steady")
        done.append(run)
        assert project.pillars("ingest").code == 0
    return done


def said(result):
    return [row["detail"] for row in result.failing]


def verdicts(result):
    return {
        (row["period_start"], row["metric"]): (row["status"], row["observed"], row["upper_bound"])
        for row in result.payload["findings"]
        if row["period_start"]
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("step", [2, LAST_DAILY])
def test_recalled_profiles_give_the_verdicts_of_a_run_with_no_history(runs, seed, step):
    name = f"eventful_{seed}"
    recalled, afresh = runs[step][name], runs[step][f"{name}_afresh_{step}"]
    assert verdicts(recalled) == verdicts(afresh)
    assert "fail" in {status for status, *_ in verdicts(recalled).values()}
    stored = [len(json.loads(run.payload["baseline"])["profiles"]) for run in (recalled, afresh)]
    assert stored[0] < 8 < stored[1]
    assert not [detail for detail in said(recalled) if "its past" in detail]


def test_a_daily_run_reads_eight_days_at_most_and_a_second_one_fewer(runs):
    """The first ingest makes the key for digests, so the run after it reads everything again."""
    first, second, *daily = [runs[step].days_read for step in (0, 1, 2, LAST_DAILY)]
    assert (first, second) == (50, 51)
    assert runs[RERUN].days_read < min(daily) <= max(daily) <= 8


def test_a_small_cut_fails_in_a_past_that_never_moved(runs):
    assert [said(run["trimmed"]) for run in runs[:LAST_DAILY]] == [[]] * LAST_DAILY
    [detail] = said(runs[LAST_DAILY]["trimmed"])
    assert "a total amount that is 2% lower" in detail


def test_an_old_day_whose_text_is_overwritten_at_the_same_length_fails(runs):
    assert [said(run["respelled"]) for run in runs[:LAST_DAILY]] == [[]] * LAST_DAILY
    assert "channel = x in 35% of rows on 2024-04-11" in said(runs[LAST_DAILY]["respelled"])[0]


def test_text_that_no_mark_can_show_is_read_again_before_it_leaves_the_chart(runs):
    found = verdicts(runs[LAST_DAILY]["unmarked"])
    assert {day for (day, _), (status, *_) in found.items() if status == "fail"} == {
        "2024-03-24 00:00:00"
    }


@pytest.mark.parametrize("name", ["refunded", "restamped"])
def test_a_past_that_always_moves_is_quiet(runs, name):
    listed = [row for run in runs[:AFTER_PAUSE] for row in run[name].payload["findings"]]
    assert {row["status"] for row in listed} == {"pass"}


def test_a_snapshot_may_repeat_its_key(runs):
    assert [row["status"] for row in runs[1]["versions"].findings] == ["pass"]


def test_after_a_pause_the_findings_reach_back_to_the_last_run(runs):
    found = verdicts(runs[AFTER_PAUSE]["steady"])
    assert [day for (day, _), (status, *_) in found.items() if status == "fail"] == [
        "2024-04-24 00:00:00"
    ]
