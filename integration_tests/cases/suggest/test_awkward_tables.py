"""What `pillars suggest --write` makes of tables that are easy to get wrong."""

from datetime import date, datetime, timedelta, timezone

import pytest
import yaml

# A replay is slow to test, and test_new_user.py has one on DuckDB.
pytestmark = pytest.mark.only("postgres", "trino")

TODAY = datetime(2024, 6, 13)  # a Thursday
NOW = TODAY + timedelta(hours=9)
DAYS = [TODAY - timedelta(days=ago) for ago in range(56, 0, -1)]
HOUR = timedelta(hours=1)

SOURCES = """\
# What the loader writes
sources:
  - name: raw
    schema: "{{ target.schema }}"
    tables:
      - name: orders
        loaded_at_field: landed  # not a name that gives it away
      - name: Office Visits
        quoting: {identifier: true}
      - name: archive
        data_tests:
          - pillars.schema_changes: {config: {enabled: false}}
      - name: lumpy
        freshness: {warn_after: {count: 3, period: day}}
        loaded_at_field: created
      - name: missing
"""


def create_tables(database):
    happened = [day + hour * HOUR for day in DAYS for hour in range(1, 24, 2)]
    orders = [
        (n, date(1950 + n % 50, 1, 1), (at + timedelta(30)).date(), at, loaded(at))
        for n, at in enumerate(happened)
    ]
    columns = {"order_id": "integer", "born": "date", "due_date": "date", "paid": "timestamptz"}
    database.create_table(
        "orders",
        columns | {"landed": "timestamp"},
        [(*row[:3], row[3].replace(tzinfo=timezone.utc), row[4]) for row in orders],
    )
    # Weekdays only, but for an outage of three days. The first date is a plan, by its values alone.
    open_days = [day for day in DAYS if day.weekday() < 5 and not 7 <= (day - DAYS[0]).days < 12]
    visits = [
        (f"{day}/{n}", (day + timedelta(3650)).date(), day.date())
        for day in open_days
        for n in range(5)
    ]
    columns = {"visitId": "text", "review": "date", "Seen On": "date"}
    database.create_table("Office Visits", columns, visits)
    old = [(n % 99, datetime(2018, 1, 1) + timedelta(n)) for n in range(100)]
    database.create_table("archive", {"id": "integer", "created_at": "timestamp"}, old)
    lumps = [(day + 5 * HOUR,) for n, day in enumerate(DAYS) for _ in range(10 if n % 6 else 200)]
    database.create_table("lumpy", {"created": "timestamp"}, lumps)


def loaded(happened):
    return happened.replace(hour=6) + timedelta(1)


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project(vars={"pillars_as_of": str(NOW)})
    create_tables(project.database)
    project.write("models/sources.yml", SOURCES)
    project.write("models/stg_orders.sql", "select * from {{ source('raw', 'orders') }}")
    project.write(
        "models/daily.sql",
        "{{ config(unique_key=['booked', 'shop'], event_time='booked') }}"
        "select cast(paid at time zone 'UTC' as date) as booked, 1 as shop, count(*) as orders"
        " from {{ ref('stg_orders') }} group by 1",
    )
    schema = project.database.schema
    project.database.query(
        f"create view {schema}.stg_orders as select * from {schema}.orders",
        f"create view {schema}.daily as select cast(paid at time zone 'UTC' as date) as booked,"
        f" 1 as shop, count(*) as orders from {schema}.orders group by 1",
    )
    project.suggested = project.pillars("suggest", "--write")
    assert project.suggested.code == 0, project.suggested.output
    assert "could not run" not in project.suggested.stdout, project.suggested.stdout
    return project


def written(project, name):
    """An asset's tests, as {name: arguments}, with `column_name` for those under a column."""
    sources, models = (
        yaml.safe_load((project.folder / "models" / file).read_text())
        for file in ("sources.yml", "_models.yml")
    )
    [entry] = [e for e in sources["sources"][0]["tables"] + models["models"] if e["name"] == name]
    tests = {}
    for holder in (entry, *entry.get("columns", ())):
        for test in holder.get("data_tests", ()):
            [(test_name, parts)] = test.items() if isinstance(test, dict) else [(test, {})]
            about = {} if holder is entry else {"column_name": holder["name"]}
            tests[test_name.removeprefix("pillars.")] = about | parts.get("arguments", {})
    return tests


def printed(project, label):
    [block] = [b for b in project.suggested.stdout.split("\n\n") if b.startswith(f"{label} (")]
    return block


def test_a_source_is_judged_by_when_rows_happened_and_is_due_when_they_are_loaded(project):
    assert written(project, "orders") == {
        "table_anomalies": {"timestamp_column": "paid", "due_after": "31 hours"},
        "freshness": {"timestamp_column": "landed", "sla": "30 hours"},
        "schema_changes": {"allow": "added"},
        "unique": {"column_name": "order_id"},
        "not_null": {"column_name": "order_id"},
    }
    assert "replay: alarms on 0 of the last 28 days" in printed(project, "raw.orders")
    assert "why: landed is its loaded_at_field" in printed(project, "raw.orders")


def test_weekends_are_days_off_and_an_outage_does_not_widen_the_sla(project):
    tests = written(project, "Office Visits")
    # Trino keeps every name in lower case.
    is_trino = project.database.kind == "trino"
    seen_on, visit_id = ("seen on", "visitid") if is_trino else ("Seen On", '"visitId"')
    assert tests["table_anomalies"] == {"timestamp_column": seen_on, "days": "mon-fri"}
    assert tests["freshness"] == {
        "timestamp_column": seen_on,
        "sla": "35 hours",
        "days": "mon-fri",
    }
    assert tests["unique"] == {"column_name": visit_id}


def test_old_data_gets_no_check_that_expects_new_rows_and_no_test_that_fails(project):
    assert written(project, "archive") == {
        "schema_changes": {},  # the user's own, which is disabled
        "table_anomalies": {},
        "not_null": {"column_name": "id"},
    }
    assert "created_at has no row in the last 400 days" in printed(project, "raw.archive")
    assert "left out: it fails now, with 1 repeated value" in printed(project, "raw.archive")


def test_a_noisy_check_is_loosened_and_source_freshness_is_left_alone(project):
    assert written(project, "lumpy") == {
        "table_anomalies": {},
        "schema_changes": {"allow": "added"},
    }
    assert "loosened: not judged by day, as it alarmed on " in printed(project, "raw.lumpy")


def test_a_model_that_matches_a_watched_parent_is_only_reconciled(project):
    assert set(written(project, "stg_orders")) == {"reconciles"}
    daily = written(project, "daily")
    assert daily["reconciles"] == {
        "to": "ref('stg_orders')",
        "timestamp_column": "booked",
        "due_after": "31 hours",
        "to_timestamp_column": "paid",
        "row_count_column": "orders",
        "ratio": 1,
    }
    assert daily["table_anomalies"]["columns"] == ["shop"]


def test_it_goes_on_past_a_table_that_it_cannot_read(project):
    assert written(project, "missing") == {}
    assert "Cannot be read." in printed(project, "raw.missing")
    assert "Reading tables: 7 of 7" in project.suggested.stderr


def test_the_users_lines_are_all_there(project):
    lines = iter((project.folder / "models/sources.yml").read_text().splitlines())
    assert all(line in lines for line in SOURCES.splitlines())


@pytest.mark.only("postgres")
def test_a_second_run_changes_nothing(project):
    before = {file: file.read_bytes() for file in project.folder.glob("models/*")}
    again = project.pillars("suggest", "--write")
    assert again.stdout.endswith("There is nothing to add.\n"), again.output
    assert {file: file.read_bytes() for file in project.folder.glob("models/*")} == before
