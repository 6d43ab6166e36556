"""Four mornings with models that `reconciles` can judge only by what its last run saw."""

from datetime import datetime, timedelta

import pytest

from harness.checks import Cases

pytestmark = pytest.mark.only("duckdb", "postgres")

START, FIRST_MORNING = datetime(2024, 1, 1), 80
COLUMNS = {"ordered_at": "timestamp", "luck": "integer", "amount": "double"}
NEW_ROWS = (
    "{% if is_incremental() %} and ordered_at > (select max(ordered_at) from {{ this }})"
    " {% endif %}"
)
# The materialization, SQL after `where`, and arguments of each.
MODELS = {
    "filtered": ("table", "luck < {{ var('kept') }}", {"sum": "amount"}),
    "hourly": ("table", "true", {"period": "hour", "sum": "paid", "to_sum": "amount"}),
    "steady": ("table", "luck < 16", {"sum": "amount"}),
    "appended": ("incremental", "true " + NEW_ROWS, {"ratio": 1}),
    "younger": ("incremental", "ordered_at >= date '2024-02-01' " + NEW_ROWS, {"ratio": 1}),
}


def orders(first, last):
    days = (START + timedelta(days=day) for day in range(first, last))
    return [(day + timedelta(hours=n), n, 10 + n) for day in days for n in range(20)]


@pytest.fixture(scope="module")
def runs(new_project):
    """A filter tightens and `orders` gains ten older days. A day later both still stand, and then
    the filter is accepted and the incremental model is rebuilt."""
    project, described, done = new_project(), [], []
    for name, (kind, where, arguments) in MODELS.items():
        source = f"source('raw', '{'started' if name == 'younger' else 'orders'}')"
        columns = "*, amount * {{ var('kept') }} / 20 as paid"
        project.write(
            f"models/{name}.sql", f"select {columns} from {{{{ {source} }}}} where {where}"
        )
        arguments = arguments | {"to": source, "timestamp_column": "ordered_at"}
        test = {"pillars.reconciles": {"name": f"of_{name}", "arguments": arguments}}
        described.append({"name": name, "config": {"materialized": kind}, "data_tests": [test]})
    project.write("models/marts.yml", {"models": described})
    for morning in range(4):
        today, cases = FIRST_MORNING + morning, Cases()
        cases.table("orders", COLUMNS, orders(0 if morning else 10, today))
        cases.table("started", COLUMNS, orders(0, today))
        cases.install(project)
        if morning == 3:
            assert project.pillars("accept", "filtered", "--reason", "meant").code == 0
        options = ["--exclude", "package:pillars", *["--full-refresh"] * (morning == 3)]
        variables = {"kept": 12 if morning else 16, "pillars_as_of": START + timedelta(today, 3600)}
        done.append(project.dbt("build", *options, **variables))
        assert project.pillars("ingest").code == 0
    return done


def said(runs, name):
    return [[row["detail"] for row in run[f"of_{name}"].failing] for run in runs]


def test_a_rebuild_with_another_filter_fails_until_it_is_accepted(runs):
    sentence = (
        "filtered changed its past: beside raw.orders, its settled periods now hold 25% fewer rows"
        " than when last checked"
    )
    assert said(runs, "filtered") == [[], [sentence], [sentence], []]


def test_so_does_one_that_is_compared_by_the_hour(runs):
    first, [sentence], *later = said(runs, "hourly")
    assert (first, later) == ([], [[sentence]] * 2)
    assert "its settled periods now hold 25% less paid" in sentence


def test_a_missed_backfill_of_old_rows_fails_until_the_model_has_them(runs):
    first, [sentence], again, rebuilt = said(runs, "appended")
    assert sentence.startswith("appended lacks 200 rows from before 2024-02-")
    assert (first, again, rebuilt) == ([], [sentence], [])


@pytest.mark.parametrize("name", ["steady", "younger"])
def test_a_model_that_follows_its_parent_or_began_later_is_quiet(runs, name):
    assert said(runs, name) == [[]] * 4
