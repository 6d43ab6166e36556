"""dbt v2 has a Jinja of its own, in which the checks must say what they say in dbt 1.x."""

import copy
import re

import pytest

from cases.checks import test_arguments
from harness import every_check
from harness.every_check import AT
from harness.project import REPOSITORY

pytestmark = pytest.mark.only("duckdb")

TO = AT | {"to": "source('raw', 'earlier')"}
AMOUNT = AT | {"column_name": "amount"}
# Those that test_arguments.py does not have.
REFUSED = [
    ("freshness", AT | {"sla": "25 hoursish"}),
    ("freshness", AT | {"sla": {"count": 25}}),
    ("gaps", {"timestamp_column": "status"}),
    ("in_range", {"column_name": "at", "min": 1}),
    ("matches", {"column_name": "status", "sample": 0}),
    ("volume_anomalies", {"window": "1 day"}),
    ("volume_anomalies", AT | {"training": "1 day"}),
    ("volume_anomalies", AT | {"seasonality": "day of month", "period": "weekly"}),
    ("metric_anomalies", AT),
    ("metric_anomalies", {"column_name": "amount"}),
    ("metric_anomalies", AMOUNT | {"metrics": "mode"}),
    ("metric_anomalies", AMOUNT | {"row_count_column": "amount"}),
    ("metric_anomalies", AT | {"expressions": "sum(amount)"}),
    ("metric_anomalies", AT | {"expressions": {"row_count": "count(*)"}}),
    ("distribution_shift", AT),
    ("table_anomalies", {"window": "1 day"}),
    ("table_anomalies", AT | {"exclude_columns": "colour"}),
    ("reconciles", AT | {"to": "earlier"}),
    ("reconciles", TO | {"to_sum": "amount"}),
    ("reconciles", TO | {"ratio": 0}),
]
CHECKS = every_check.TIMED | every_check.UNTIMED
CASES = copy.deepcopy(test_arguments.CASES)
every_check.add_to(CASES, CHECKS | {f"refused_too_{n}": case for n, case in enumerate(REFUSED)})
CASES.table(
    "texts", {"at": "text", "s": "text"}, [(f"2024-03-{n} 10:00", "{1}{}") for n in (19, 20)]
)
CASES.check("text_times", "texts", "table_anomalies", config={"where": "s <> '{}'"}, **AT)
CASES.check("text_fresh", "texts", "freshness", config={"where": "s <> '{}'"}, sla="1h", **AT)
CASES.check("odd_values", "texts", "row_count", partition_by="s", max=0)
NAMES = [test["name"] for tests in CASES.checks.values() for one in tests for test in one.values()]

DIALECTS = """{{ config(tags="dialects") }} select 1 where false /*
{% for name in ["postgres", "trino", "spark", "bigquery", "snowflake"] if execute %}
    {% for key, fragment in pillars[name ~ "__pillars_dialect"]() | dictsort %}
        {{ name }} {{ key }} {{ fragment.format(*"abcd" | list) if fragment is string else "" }}
    {% endfor %}
{% endfor %} */"""


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.write("tests/dialects.sql", DIALECTS)
    cases = copy.deepcopy(CASES)
    cases.check("braces", "texts", "row_count", partition_by="nullif(s, '{}')")
    cases.install(project)
    return project


@pytest.fixture(scope="module")
def runs(project):
    """dbt 1.x's, and v2's, whose artifacts stay."""
    found = []
    for project.uses_dbt_v2 in (False, True):
        selection = ("--select", "source:raw", "tag:dialects")
        found.append(project.dbt("test", *selection, pillars_as_of=every_check.AS_OF))
    return found


def sql_of(result):
    """Without the order of keys in JSON, which v2 sorts, digests of such JSON, or the run's id.
    Nor the last digits of a fraction, since v2 brings its own DuckDB."""
    sql = re.sub(r'"(edition|key_id)\\?": [^,}]*', "", result.raw["compiled_code"])
    sql = re.sub(r"(\.\d{12})\d+", r"\1", sql)
    lines = [" ".join(line.split()) for line in sql.splitlines() if line.strip(" -")]
    return [sorted(re.findall(r"[\w.]+|\S", line)) if '{"' in line else line for line in lines]


def test_every_check_is_among_the_cases():
    checks = {path.stem for path in (REPOSITORY / "tests/generic").glob("*.sql")}
    assert {test for test, _ in CHECKS.values()} == checks


@pytest.mark.parametrize("name", [name for name in NAMES if "refused" not in name])
def test_the_verdict_findings_and_sql_are_the_same(runs, name):
    old, new = (run[name] for run in runs)
    assert new.status == old.status != "error", new.message
    assert new.payload["findings"] == old.payload["findings"]
    assert sql_of(new) == sql_of(old)


@pytest.mark.parametrize("name", [name for name in NAMES if "refused" in name])
def test_a_refusal_has_the_same_sentence(runs, name):
    old, new = (re.findall(r"pillars\.\w+ on \w+: .*", run[name].message) for run in runs)
    assert len(old) == 1
    assert new == old


def test_sql_that_v2_would_misread_is_refused(runs):
    assert runs[0]["braces"].status == "pass"
    assert "dbt v2 would misread the braces" in runs[1]["braces"].message


def test_the_other_dialects_are_the_same(runs):
    old, new = (run.results[name] for run in runs for name in run.results if "dialects" in name)
    assert "bigquery mod mod(a, b)" in sql_of(old)
    assert sql_of(new) == sql_of(old)


def test_findings_reach_history_and_the_views_and_the_next_run(project, runs):
    ingest = project.pillars("ingest")
    assert ingest.code == 0, ingest.output
    selection = ("--select", "package:pillars", "schema", "table_by_run")
    build = project.dbt("build", *selection, pillars_as_of=every_check.AS_OF)
    assert build.code == 0, build.output
    for name in ("schema", "table_by_run"):
        statuses = [run[name].findings[0]["status"] for run in (runs[1], build)]
        assert statuses == ["learning", "pass"]
    assert project.view("pillars_gaps", "where partition_key = 'o''k'")


def test_the_self_test_holds(project, runs):
    run = project.dbt("run-operation", "pillars.self_test")
    assert (run.code, "held   table_anomalies" in run.output) == (0, True), run.output
