"""From a project with no tests to a caught fault, with the README's commands alone."""

import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from dbt.clients.yaml_helper import load_yaml_text

from harness.clock import stay_clear_of_midnight

ORDERS = {"id": "integer", "ordered_at": "timestamp", "channel": "text"}
ORDERS |= {"amount": "integer", "plate": "text", "loaded_at": "timestamp"}
VANS = {"make": "text", "plate": "text"}
# A tab after a value is allowed, and so is a dot in a name.
SCHEMA = "models:\n  - name: orders\t\n  - name: sales.totals\n"
MODELS = {
    "stg_orders": "select id as order_id, ordered_at, channel, amount, plate"
    " from {{ source('main', 'raw_orders') }}",
    "orders": "{{ config(materialized='incremental') }} select * from {{ ref('stg_orders') }}"
    " {% if is_incremental() %} where ordered_at > (select max(ordered_at) from {{ this }})"
    " {% endif %}",
    "sales.totals": "{{ config(materialized='table') }}"
    " select make, cast(ordered_at as date) as sold_on, sum(amount) as revenue"
    " from {{ ref('orders') }} as orders"
    " join {{ source('main', 'raw_vans') }} as vans on orders.plate = vans.plate group by 1, 2",
}
CHANNELS = ["web", "web", "Android", "iOS"]


def orders_on(day, channels=CHANNELS):
    midnight = datetime(day.year, day.month, day.day)
    loaded = midnight + timedelta(1)
    times = [midnight + timedelta(minutes=12 * n) for n in range(120)]
    return [
        (day.toordinal() * 1000 + n, at, CHANNELS[n % 4], 10 + n % 7, f"V{n % 30}", loaded)
        for n, at in enumerate(times)
        if CHANNELS[n % 4] in channels
    ]


def files_of(project):
    found = [*project.folder.glob("*.yml"), *project.folder.glob("*/*.*")]
    return {file: file.read_bytes() for file in found}


@pytest.mark.only("duckdb")
def test_every_asset_is_watched_and_a_lost_segment_is_named(new_project):
    stay_clear_of_midnight()
    now = datetime.now(timezone.utc)
    project = new_project()
    days = [now - timedelta(ago) for ago in range(42, 0, -1)]
    project.database.create_table("raw_orders", ORDERS, [o for day in days for o in orders_on(day)])
    old = [(n, datetime(2016, 1, n + 1)) for n in range(9)]
    project.database.create_table("raw_stores", {"id": "integer", "opened_at": "timestamp"}, old)
    project.database.create_table("raw_vans", VANS, [("ab"[n % 2], f"V{n}") for n in range(30)])
    tables = [{"name": "raw_orders"}, {"name": "raw_stores"}, {"name": "raw_vans"}]
    project.write("models/raw.yml", {"sources": [{"name": "main", "tables": tables}]})
    project.write("models/schema.yml", SCHEMA)
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    assert project.dbt("run", "--exclude", "package:pillars").code == 0

    before = files_of(project)
    preview = project.pillars("suggest", "raw_stores+", "--holidays", "GB")
    assert "4 tests for 1 asset" in preview.stdout, preview.output
    assert "With --write, this is added to 2 files." in preview.stdout
    assert files_of(project) == before

    suggested = project.pillars("suggest", "--write")
    assert suggested.code == 0 and "left out" not in suggested.stdout, suggested.output
    assert re.search(r"they add at most about \d+ s to a build", suggested.stdout)
    orders, _ = load_yaml_text((project.folder / "models/schema.yml").read_text())["models"]
    arguments = {"to": "ref('stg_orders')", "timestamp_column": "ordered_at", "sum": ["amount"]}
    arguments["count"] = ["order_id", "channel", "plate"]
    assert {"pillars.reconciles": {"arguments": arguments | {"ratio": 1}}} in orders["data_tests"]
    assert "+ pillars.late_arrivals (event_column: ordered_at" in suggested.stdout
    build = project.pillars("run", "--", "dbt", "build")
    assert build.code == 0 and "WARN=0 ERROR=0 SKIP=0" in build.stdout, build.output
    status = json.loads(project.pillars("status", "--format", "json").stdout)
    assert {row["asset_name"]: row["data_contract_status"] for row in status} == dict.fromkeys(
        ["main.raw_orders", "main.raw_stores", "main.raw_vans", *MODELS], "certified"
    )

    project.database.insert("raw_orders", ORDERS, orders_on(now, ["web", "Android"]))
    project.database.insert("raw_vans", VANS, [("a", f"V{n}") for n in range(0, 10, 2)])
    tomorrow = json.dumps({"pillars_as_of": f"{now + timedelta(1):%Y-%m-%d %H:%M}"})
    build = project.pillars("run", "--", "dbt", "build", "--vars", tomorrow)
    assert build.code == 0 and "ERROR=0 SKIP=0" in build.stdout, build.output
    assert "WARN 5 source_unique_main_raw_vans_plate" in build.stdout
    assert re.search("totals has a total revenue of .*; expected them to match", build.stdout)
    assert re.search("PASS pillars_reconciles_orders", build.stdout)
    status = " ".join(project.pillars("status").stdout.split())
    assert f"raw_orders has no rows with channel = iOS on {now:%Y-%m-%d}" in status
