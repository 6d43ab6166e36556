"""One day of faults in many tables. The SQL for each check's rows is run, and `why` is asked."""

import json
import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

import pillars
from pillars.dbt.artifacts.failing_rows import describe_rows
from pillars.dbt.artifacts.payload import read_payload
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.status.failing_rows import FailingRows

BAD_DAY = datetime(2024, 3, 28)
NOW = "2024-03-29 06:00:00"
COLUMNS = {
    "order_id": "integer",
    "ordered_at": "timestamp",
    "channel": "text",
    "country": "text",
    "postcode": "text",
    "amount": "double",
}
BY_TIME = {"timestamp_column": "ordered_at"}


def usual_orders():
    chance = random.Random(1)
    return [
        {
            "order_id": n,
            "ordered_at": BAD_DAY + timedelta(days=n // 240 - 23, minutes=n % 240 * 6),
            "channel": ["web", "app", "shop's"][n % 3],
            "country": ["DE", "FR", "GB", "US"][n // 3 % 4],
            "postcode": str(chance.randrange(10_000, 99_999)),
            "amount": round(chance.uniform(10, 50), 2),
        }
        for n in range(24 * 240)
    ]


def spoiled(change):
    """The usual orders, with each row of the bad day replaced by those that `change` returns."""
    return [
        new
        for row in usual_orders()
        for new in (change(row) if row["ordered_at"] >= BAD_DAY else [row])
    ]


TABLES = {
    "app_nulls": spoiled(lambda r: [r | {"postcode": None} if r["channel"] == "app" else r]),
    "even_nulls": spoiled(lambda r: [r | {"postcode": None} if r["order_id"] % 5 < 2 else r]),
    "repeated": spoiled(lambda r: [r] * (2 if r["country"] == "FR" else 1)),
    "lost": spoiled(lambda r: [r] * (r["channel"] != "shop's")),
    "in_cents": spoiled(
        lambda r: [
            r | {"amount": r["amount"] * 100}
            if (r["channel"], r["country"]) == ("web", "US")
            else r
        ]
    ),
    "respelled": spoiled(lambda r: [r | {"channel": "App"} if r["channel"] == "app" else r]),
    "filtered_out": spoiled(lambda r: [r] * (r["country"] != "GB")),
    "rebuilt": [
        row | {"ordered_at": row["ordered_at"] - timedelta(days=back)}
        for back in (24, 0)
        for row in usual_orders()
        if row["country"] != "GB"
    ],
    "stopped": spoiled(lambda r: []),
}
ODD_COLUMNS = {
    "id": "integer",
    "Group Name": "text",
    "value": "text",
    "happened_on": "date",
    "loaded_at": "timestamptz",
    "logged": "bigint",
}
ODD_ROWS = [
    (1, "a", "12", "2024-03-28", "2024-03-28 10:00:00+00:00", 1711620000),
    (2, "a", "x y", "2024-03-20", "2024-03-28 11:00:00+00:00", 1711623600),
    (3, None, " ", "2024-03-27", "2024-03-27 22:30:00+00:00", 1711578600),
    (4, "b", None, "2024-03-27", "2024-03-27 23:30:00+00:00", 1711582200),
    (4, "c", "1234", "2024-03-26", "2024-03-26 12:00:00+00:00", 1711454400),
]
ONE_DAY = {"min_rows": 9, "window": "1 day"}
# By name: a test of the table `odd`, and the ids of the rows that its SQL must return.
ODD_TESTS = {
    "not_null": ("not_null", {"column_name": "value"}, [4]),
    "unique": ("unique", {"column_name": "id"}, [4, 4]),
    "accepted": ("accepted_values", {"column_name": "value", "values": ["12", "x y"]}, [3, 4]),
    "related": (
        "relationships",
        {"column_name": "id + 5757", "to": "source('raw', 'respelled')", "field": "order_id"},
        [3, 4, 4],
    ),
    "matches": ("pillars.matches", {"column_name": "value", "pattern": "^[0-9]*$"}, [2, 3]),
    "negated": (
        "pillars.matches",
        {"column_name": "Group Name", "pattern": "value|a", "negate": True},
        [1, 2],
    ),
    "is_type": ("pillars.is_type", {"column_name": "value", "type": "integer"}, [2, 3]),
    "is_base64": ("pillars.is_base64", {"column_name": "value"}, [1, 2, 3]),
    "not_empty": ("pillars.not_empty", {"column_name": "value"}, [3, 4]),
    "length": ("pillars.length_between", {"column_name": "value", "max": 2}, [2, 4]),
    "in_range": ("pillars.in_range", {"column_name": "id", "min": 2, "max": 3}, [1, 4, 4]),
    "by_group": (
        "pillars.in_range",
        {"column_name": "id", "max": 2, "partition_by": "Group Name"},
        [3],
    ),
    "row_count": ("pillars.row_count", {"min": 9}, [1, 2, 3, 4, 4]),
    "late": (
        "pillars.late_arrivals",
        {"event_column": "happened_on", "loaded_at_column": "loaded_at"},
        [2],
    ),
    "stale": (
        "pillars.freshness",
        {"timestamp_column": "loaded_at", "sla": "1 hour"},
        [1, 2, 3, 4, 4],
    ),
    "date_gap": ("pillars.gaps", {"timestamp_column": "happened_on", **ONE_DAY}, [1]),
    "epoch_gap": ("pillars.gaps", {"timestamp_column": "logged", **ONE_DAY}, [1, 2]),
    "berlin_gap": (
        "pillars.gaps",
        {"timestamp_column": "loaded_at", "timezone": "Europe/Berlin", **ONE_DAY},
        [1, 2, 4],
    ),
}
TESTS = {
    "app_nulls": ("pillars.table_anomalies", BY_TIME),
    "even_nulls": (
        "pillars.metric_anomalies",
        BY_TIME | {"column_name": "postcode", "metrics": ["null_pct"]},
    ),
    "repeated": ("pillars.table_anomalies", BY_TIME),
    "lost": ("pillars.volume_anomalies", BY_TIME),
    "in_cents": (
        "pillars.metric_anomalies",
        BY_TIME | {"column_name": "amount", "metrics": ["avg"]},
    ),
    "respelled": ("pillars.distribution_shift", BY_TIME | {"column_name": "channel"}),
    "filtered_out": ("pillars.reconciles", BY_TIME | {"to": "source('raw', 'even_nulls')"}),
    "rebuilt": ("pillars.reconciles", BY_TIME | {"to": "source('raw', 'even_nulls')", "ratio": 1}),
    "stopped": ("pillars.gaps", BY_TIME),
}


def declared(name, test, arguments, **config):
    return {test: {"name": name, "arguments": arguments, "config": config}}


@pytest.fixture(scope="module")
def day(new_project):
    project = new_project()
    database = project.database
    statements = database.table_statements("odd", ODD_COLUMNS, ODD_ROWS)
    for name, rows in TABLES.items():
        statements += database.table_statements(name, COLUMNS, [tuple(r.values()) for r in rows])
    database.query(*statements)
    odd = [declared(name, *test[:2]) for name, test in ODD_TESTS.items()]
    odd.append(
        declared("filtered", "not_null", {"column_name": "nullif(id, 4)"}, where="value > ''")
    )
    tables = [{"name": name, "data_tests": [declared(name, *TESTS[name])]} for name in TABLES]
    tables.append({"name": "odd", "data_tests": odd})
    source = {"name": "raw", "schema": database.schema, "tables": tables}
    project.write("models/raw.yml", {"sources": [source]})
    results = project.dbt("test", "--select", "source:raw", pillars_as_of=NOW)
    history = ["--history-file", "history.duckdb"]
    assert (done := project.pillars("ingest", *history)).code == 0, done.output
    folder = project.folder
    shop = pillars.Project(folder, profiles_dir=folder, history_file=folder / "history.duckdb")
    causes = {cause.asset_name.removeprefix("raw."): cause for cause in shop.why(show_values=True)}
    return SimpleNamespace(project=project, results=results, causes=causes, history=history)


def rows_of(day, name, test_name):
    result = next(r for key, r in day.results.results.items() if key.split(".")[0] == name)
    assert result.status in ("warn", "fail"), result.message
    code, scrub = result.raw["compiled_code"], Scrubber()
    payload = read_payload(code, scrub)
    stored = describe_rows(test_name, code, payload.failing if payload else [], scrub)
    sql = FailingRows.read(stored).sql()
    assert "\n" not in sql
    return day.project.database.query(sql)


@pytest.mark.parametrize("name", ODD_TESTS)
def test_the_sql_of_every_kind_of_check_returns_the_tables_own_rows(day, name):
    test_name, _, ids = ODD_TESTS[name]
    rows = rows_of(day, name, test_name)
    assert sorted(row["id"] for row in rows) == ids
    assert {column.lower() for column in ODD_COLUMNS} <= {column.lower() for column in rows[0]}


def test_the_sql_keeps_to_a_tests_where(day):
    assert [row["value"] for row in rows_of(day, "filtered", "not_null")] == ["1234"]


@pytest.mark.parametrize(
    ("name", "is_wanted"),
    [
        ("app_nulls", lambda row: row["postcode"] is None),
        ("even_nulls", lambda row: row["postcode"] is None),
        ("repeated", lambda row: row["country"] == "FR"),
        ("lost", lambda row: True),
        ("in_cents", lambda row: True),
        ("filtered_out", lambda row: True),
        ("respelled", lambda row: True),
    ],
)
def test_the_sql_of_a_learned_check_returns_the_bad_days_rows(day, name, is_wanted):
    wanted = [row for row in TABLES[name] if row["ordered_at"] >= BAD_DAY and is_wanted(row)]
    rows = day.project.database.query(day.causes[name].rows_sql)
    assert sorted(row["order_id"] for row in rows) == [row["order_id"] for row in wanted]


def test_the_sql_follows_a_bad_day_that_has_left_the_window(day):
    result = next(r for key, r in day.results.results.items() if key.split(".")[0] == "lost")
    code = result.raw["compiled_code"]
    first, rest = code.lstrip().split("\n", 1)
    sent = json.loads(first[first.index("{") :])
    sent["findings"] = [finding | {"in_window": False} for finding in sent["findings"]]
    later = f"{first[: first.index('{')]}{json.dumps(sent)}\n{rest}"
    payload = read_payload(later, Scrubber())
    assert not payload.failing
    stored = describe_rows("pillars.volume_anomalies", later, payload.bad_earlier, Scrubber())
    assert FailingRows.read(stored).sql() == day.causes["lost"].rows_sql


def test_the_sql_for_a_day_with_no_rows_returns_the_last_that_came(day):
    rows = day.project.database.query(day.causes["stopped"].rows_sql)
    assert rows[0]["order_id"] == TABLES["stopped"][-1]["order_id"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("app_nulls", "Rows with a null postcode: 80 of 240 (33.3%; usually 0%), holding 2,"),
        ("app_nulls", "All of the rows with a null postcode have channel = app."),
        ("even_nulls", "The rows with a null postcode are spread evenly over channel, country"),
        ("repeated", "All of the rows that have a duplicate have country = FR."),
        ("lost", "It has 160 rows, against a usual 240; amount sums to 4,"),
        ("lost", "All of the missing rows have channel = shop's."),
        ("lost", "channel lost the value shop's."),
        ("in_cents", "unusual amount have country = US and channel = web."),
        ("respelled", "channel lost the value app and gained the value App."),
        ("filtered_out", "All of the missing rows have country = GB."),
        ("rebuilt", "so they cannot show where the rows differ."),
        ("stopped", "It has 0 rows, against a usual 240"),
    ],
)
def test_why_says_where_the_fault_is_and_how_large(day, name, words):
    assert words in " ".join(day.causes[name].from_table), day.causes[name]


def test_the_command_explains_the_asset_that_is_named(day):
    done = day.project.pillars("why", "app_nulls", *day.history)
    lines = done.stdout.splitlines()
    assert done.code == 0
    assert lines[0].startswith("app_nulls has postcode null in 33% of rows on 2024-03-28")
    assert lines[-1] == f"  Rows: {day.causes['app_nulls'].rows_sql}"
    assert "even_nulls" not in done.stdout


@pytest.mark.only("duckdb")
def test_with_no_warehouse_it_says_what_history_knows_and_that_it_read_no_table(day, tmp_path):
    output = {"type": "duckdb", "path": str(tmp_path / "nowhere.duckdb")}
    profiles = {"shop": {"target": "dev", "outputs": {"dev": output}}}
    (tmp_path / "profiles.yml").write_text(json.dumps(profiles))
    done = day.project.pillars("why", "lost", "--profiles-dir", tmp_path, *day.history)
    assert done.code == 0
    assert "The table was not read: there is no connection to the warehouse." in done.stdout
    assert "  Rows: select * from " in done.stdout
    assert not (tmp_path / "nowhere.duckdb").exists()
