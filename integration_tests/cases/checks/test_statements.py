"""What the checks send, as BigQuery would meet it: it may require a partition filter, bills a
LIMIT in full, and refuses a long UNION."""

import json
import re
from datetime import datetime, timedelta

import pytest

from harness import every_check
from harness.checks import Cases
from harness.every_check import AS_OF, AT, COLUMNS

pytestmark = pytest.mark.only("duckdb", "bigquery")

BILLED_LIKE_BIGQUERY = """
{% macro duckdb__pillars_dialect() %}
    {% set off = {"skips_needless_scans": false, "stops_at_limit": false, "samples": false} %}
    {{ return(dict(pillars.duckdb__pillars_dialect(), **off)) }}
{% endmacro %}"""
SCAN = re.compile(r"""(?<!:)[."`](?:orders|earlier|dead|stale|unknown|epochs)["`]\s*(.{0,200})""")
FILTER = re.compile(
    r"""where false limit 0|where \(*["`](loaded_)?at["`] """
    r"""((>=?|<|between) (date |cast\()?['\d]|is null)"""
)
PARTS = {"partition_by": "status"}
NOW = datetime.now()


def cases(kind):
    found = Cases()
    # Google's evaluator takes minutes for a learned check.
    every_check.add_to(
        found,
        {
            name: (test, arguments)
            for name, (test, arguments) in every_check.TIMED.items()
            if kind == "duckdb" or test in ("freshness", "gaps", "late_arrivals", "reconciles")
        },
    )
    for name, last_day in {"dead": "2023-02-15", "stale": "2024-03-11"}.items():
        found.table(name, COLUMNS, every_check.rows(last_day))
        found.check(name, name, "freshness", sla="1 day", **AT)
        found.check(f"{name}_gaps", name, "gaps", window="1 day", **AT)
    odd = [(None, None, "untimed", 1), ("0001-01-02 00:00:00", None, "ancient", 1)]
    found.table("unknown", COLUMNS, [*every_check.rows("2024-03-20"), *odd])
    found.check("odd_parts", "unknown", "freshness", sla="2 days", **AT, **PARTS)
    many = [f"part {n}" for n in range(8)]
    found.check("many", "orders", "gaps", window="1 day", expected_partitions=many, **AT, **PARTS)
    for size in (3, 100, 1000):
        found.check(f"sample_{size}", "orders", "not_empty", column_name="status", sample=size)
    found.table("epochs", {"at": "bigint"}, [(int((NOW - timedelta(1)).timestamp()) * 1000,)])
    found.check("epochs", "epochs", "freshness", sla="3 days", as_of=str(NOW + timedelta(1)), **AT)
    return found


@pytest.fixture(scope="module")
def run(new_project, database_kind):
    project = new_project(sources={"shop": {"+meta": {"pillars": AT}}})
    if database_kind == "duckdb":
        project.write("macros/dialect.sql", BILLED_LIKE_BIGQUERY)
    cases(database_kind).install(project)
    run = project.dbt("test", "-s", "source:raw", "--log-format-file", "json", pillars_as_of=AS_OF)
    run.sent = {name: [] for name in run.results}
    for line in (project.folder / "logs/dbt.log").read_text().splitlines():
        event = json.loads(line)["data"] if line.startswith("{") else {}
        if event.get("conn_name", "").startswith("test.") and "sql" in event:
            sql = re.sub(r"(?m)^\s*--.*", "", event["sql"])
            run.sent[event["conn_name"].split(".")[2]].append(" ".join(sql.split()))
    return run


def scans(statements):
    """What follows each naming of a table."""
    return [clauses for sql in statements for clauses in SCAN.findall(sql)]


def test_every_scan_filters_on_the_bare_time_column(run):
    for name, statements in run.sent.items():
        assert run[name].status != "error", run[name].message
        assert scans(statements), name
        assert [scan for scan in scans(statements) if not FILTER.match(scan)] == [], name


@pytest.mark.parametrize(("name", "age"), [("dead", "400 days"), ("stale", "10 days")])
def test_a_table_that_stopped_is_stale_with_its_true_age(run, name, age):
    assert f"is {age} old" in run[name].failing[0]["detail"]
    assert "has no rows on 2024-03-20" in run[f"{name}_gaps"].failing[0]["detail"]


def test_a_table_that_has_just_stopped_is_not_read_in_full(run):
    assert "is null" in scans(run.sent["dead"])[-1]
    assert "'2024-02-15'" in scans(run.sent["stale"])[-1]


def test_a_partition_with_no_sensible_time_is_not_filtered_away(run):
    assert {row["partition_key"] for row in run["odd_parts"].failing} == {"untimed", "ancient"}


def test_a_list_of_values_is_no_union(run):
    assert len(run["many"].failing) == 8
    assert max(sql.count(" union ") for sql in run.sent["many"]) < 5


@pytest.mark.parametrize(
    ("size", "found", "since"),
    [(3, 3, "2024-03-20"), (100, 100, "2024-02-18"), (1000, 168, "1901")],
)
def test_a_sample_comes_from_the_newest_days_that_hold_it(run, size, found, since):
    assert f" of {found} sampled values" in run[f"sample_{size}"].findings[0]["detail"]
    assert f"'{since}" in scans(run.sent[f"sample_{size}"])[-1]


def test_the_form_of_a_number_is_told_from_recent_rows(run):
    assert run["epochs"].status == "pass"
    assert not [scan for scan in scans(run.sent["epochs"]) if " > 0" in scan]
