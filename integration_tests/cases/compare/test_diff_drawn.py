"""Drawn pull requests, with a source that moves before the CI build and again after it.

The truth is both versions, built from scratch by dbt on the same inputs.
"""

import os
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from harness.pull_requests import (
    ORDERS,
    RAW,
    SLIM,
    build,
    diff_by_model,
    keep_manifest,
    orders,
    prepare,
    write_files,
)

pytestmark = pytest.mark.only("duckdb", "postgres")

SEED = int(os.environ.get("PILLARS_DIFF_SEED", "0"))
DRAWS = int(os.environ.get("PILLARS_DIFF_DRAWS", "16"))
START = datetime.combine(datetime.now().date(), datetime.min.time()) - timedelta(days=40)
LIVE = {"STAGE": "live"}
KINDS = {
    "table": "{{ config(materialized='table') }}",
    "view": "{{ config(materialized='view') }}",
    "incremental": "{{ config(materialized='incremental', event_time='ordered_at') }}",
    "microbatch": "{{ config(materialized='incremental', incremental_strategy='microbatch',"
    f" event_time='ordered_at', batch_size='year', begin='{START:%Y-%m-%d}'"
    ", unique_key=('order_id' if target.type == 'postgres' else none)) }}",
}
NEW_ROWS = (
    "{% if is_incremental() %} and order_id > (select max(order_id) from {{ this }}){% endif %}"
)
PLAIN = {"amount": "amount", "channel": "channel", "time": "ordered_at", "where": "true", "end": ""}
HABITS = [
    {},
    {"where": "channel <> 'shop'"},
    {"where": "amount > {{ var('least') }}"},
    {"amount": "{{ doubled('amount') }}"},
    {"where": "{{ 'order_id >= 150' if target.name == 'ci' else 'true' }}"},
    {"where": "{{ 'true' if env_var('STAGE', 'ci') == 'live' else 'order_id >= 120' }}"},
]
HARMLESS = [
    {"end": "-- a comment"},
    {"end": "order by amount"},
    {"where": "{} and 1 = 1"},
    {"amount": "({} + 0.1e0) + 0.2e0 - 0.3e0"},
    {"channel": "coalesce({}, 'none')"},
    {"where": "{} and order_id >= 0"},
]
HARMFUL = [
    {"where": "{} and order_id >= 250"},  # the oldest rows
    {"where": "{} and order_id < 300"},  # just those that production has not seen
    {"where": "{} and order_id < 315"},  # and those that CI has not
    {"where": "{} and order_id >= 100"},  # outside CI's window
    {"where": "{} and order_id <> 202"},
    {"where": "{} and country <> 'IT'"},
    {"amount": "{} * 100"},
    {"amount": "{} + case order_id when 202 then 0.01e0 else 0 end"},
    {"channel": "nullif({}, 'app')"},
    {"time": "{} + interval '1' second"},
]


def model(kind, parent, parts):
    return (
        f"{KINDS[kind]} select order_id, {parts['time']} as ordered_at, country,"
        f" {parts['channel']} as channel, {parts['amount']} as amount from {parent}"
        f" where {parts['where']} {NEW_ROWS * (kind == 'incremental')}\n{parts['end']}"
    )


def draw(chance, number):
    """A chain of two models and a summary, and an edit to one of the two."""
    edit = chance.choice(HARMFUL if number % 2 else HARMLESS)
    edited, parent, files, kind = chance.choice("ab"), RAW, {}, "incremental"
    for step in "ab":
        # A microbatch model needs a parent with an event time.
        kinds = [k for k in KINDS if k != "microbatch" or "event_time" in KINDS[kind]]
        kind, old = chance.choice(kinds), PLAIN | chance.choice(HABITS)
        new = old | {part: form.format(old[part]) for part, form in edit.items() if step == edited}
        files[f"{step}_{number}"] = model(kind, parent, old), model(kind, parent, new)
        parent = f"{{{{ ref('{step}_{number}') }}}}"
    files[f"c_{number}"] = f"select channel, sum(amount) as amount from {parent} group by 1"
    return files


def contents(project, target, names):
    def rounded(value):
        return str(float(f"{float(value):.9g}") if isinstance(value, float) else value)

    schema = f"{project.database.schema}_{target}"
    return {
        name: sorted(tuple(map(rounded, row.values())) for row in rows)
        for name in names
        for rows in [project.database.query(f"select * from {schema}.{name}")]
    }


def test_no_harmful_pull_request_is_the_same_and_the_harmless_ones_are(new_project):
    project = new_project(vars={"least": 2}, models={"+materialized": "table"})
    database, chance = project.database, random.Random(SEED)
    prepare(project, orders(range(300), START, 10), ["ci", "old", "new"])
    project.write("macros/doubled.sql", "{% macro doubled(x) %} 2 * {{ x }} {% endmacro %}")
    files = {name: sql for number in range(DRAWS) for name, sql in draw(chance, number).items()}

    def move(first):
        database.insert("orders", ORDERS, orders(range(first, first + 15), START, 10))
        table = f"{database.schema}.orders"
        database.query(f"update {table} set amount = amount + 1 where order_id % 50 = {first % 7}")
        database.query(f"delete from {table} where order_id = {first - 111}")

    write_files(project, files, 0)
    build(project, env=LIVE)
    keep_manifest(project)
    move(300)
    write_files(project, files, 1)
    build(project, *SLIM, *["--full-refresh"] * (SEED % 2 == 0))
    move(315)
    verdicts = {name: model["status"] for name, model in diff_by_model(project).items()}

    build(project, "--target", "new", env=LIVE)
    write_files(project, files, 0)
    build(project, "--target", "old", env=LIVE)
    old, new = (contents(project, target, verdicts) for target in ("old", "new"))
    harmed = {name for name in verdicts if old[name] != new[name]}
    assert [name for name in harmed if verdicts[name] in ("same", "unstable")] == []
    print(Counter((name in harmed, verdict) for name, verdict in verdicts.items()))
    harmful = {name[2:] for name in harmed}
    alarms = {name[2:] for name in verdicts if verdicts[name] != "same"} - harmful
    print(f"{len(harmful)} harmful, {DRAWS - len(harmful)} harmless, {len(alarms)} false alarms")
    assert len(harmful) >= DRAWS / 3
    assert len(alarms) <= (DRAWS - len(harmful)) * 0.05, alarms
