"""Ordinary dbt jobs after which a broken table must not be certified, pass the gate or recover.

Real dbt runs them all, in one project with a story for each table. First the nightly job builds
and tests everything. Then come the day's jobs, of which only the last has other vars, since dbt
parses everything anew for those.
"""

import json
import multiprocessing
import re
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from harness import receivers
from pillars.history import layout
from pillars.history.states.checkpoints import decode_memory
from pillars.status import gate

pytestmark = pytest.mark.only("duckdb", "postgres")

NOW = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)
TODAY = NOW.replace(hour=0, minute=0, second=0)
BAD_BATCH = TODAY - timedelta(days=2)
COLUMNS = {"id": "integer", "amount": "integer", "loaded_at": "timestamp"}
SECRETS = [
    "password='Zq7hunter'",
    "password = Zq7hunter",
    '{"api_key": "Zq7hunter"}',
    "Authorization: Bearer Zq7hunter",
    "postgres://etl:Zq7@hunter@db.example/shop",
    "postgres://etl:Zq7/hunter@db.example/shop",
]
HOLDS = """
{% test holds(model, rule) %} select * from {{ model }} where not ({{ rule }}) {% endtest %}
"""
# With one thread, dbt 1.10.8 would wait for ever for batches that run at once.
MICROBATCH = f"""
{{{{ config(materialized='incremental', incremental_strategy='microbatch',
    concurrent_batches=false, event_time='loaded_at',
    batch_size='day', begin='{BAD_BATCH - timedelta(days=1):%Y-%m-%d}',
    unique_key='id' if target.type == 'postgres' else none) }}}}
{{% if model.batch and model.batch.id == '{BAD_BATCH:%Y%m%d}' %}}
    select id, missing_column, loaded_at
{{% else %}} select id, amount, loaded_at {{% endif %}}
from {{{{ source('raw', 'clean') }}}}
"""
ENDLESS = """
-- depends_on: {{ ref('killed') }}
{% if execute %}
    {% do log("waiting to be killed") %}
    {% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}
{% endif %}
select 1 as id
"""


def rows(days=range(47), amount=lambda age: 10):
    """Five rows on each of the days so long ago."""
    times = [(age, NOW - timedelta(days=age)) for age in days for _ in range(5)]
    return [(number, amount(age), at) for number, (age, at) in enumerate(times)]


def on_column(*tests, column="id"):
    return {"columns": [{"name": column, "data_tests": list(tests)}]}


def check(test, severity="error", **arguments):
    arguments["timestamp_column"] = "loaded_at"
    return {f"pillars.{test}": {"arguments": arguments, "config": {"severity": severity}}}


def holds(rule, **config):
    return {"holds": {"arguments": {"rule": rule}, "config": config}}


MEASURED = {
    "config": {
        "loaded_at_field": "loaded_at",
        "freshness": {"error_after": {"count": 24, "period": "hour"}},
    }
}
YESTERDAY_NOON = str(TODAY - timedelta(hours=12))
NULLS = check("metric_anomalies", metrics=["null_pct"], window="5 days", as_of=YESTERDAY_NOON)
SOURCES = {
    "clean": (rows(), {"config": {"event_time": "loaded_at"}}),
    "doubled": (rows(), {}),
    "silent": (rows(range(3, 45)), {"data_tests": [check("freshness", sla="24 hours")]}),
    "nulled": (rows(amount=lambda age: 10 if age > 6 else None), on_column(NULLS, column="amount")),
    "forgotten": (rows(), MEASURED | on_column("not_null")),
    "dropped": (rows(), MEASURED | on_column("not_null")),
    "measured": (rows(), MEASURED | on_column("not_null")),
    "stale": (rows(range(3, 45)), MEASURED),
    "gappy": (rows([0, 1, 3, 4, 5]), {"data_tests": [check("gaps", "warn", window="4 days")]}),
}
# The source that each model reads, and its tests.
MODELS = {
    "untouched": ("clean", on_column("unique")),
    "rebuilt": ("doubled", on_column("unique")),
    "emptied": ("clean", on_column("unique")),
    "killed": ("doubled", on_column("unique")),
    "twinned": ("clean", {"data_tests": [holds("amount < 0")], **on_column("not_null")}),
    "nightly": (
        "clean",
        {
            "data_tests": [holds("amount < 0", enabled="{{ var('nightly', false) | as_bool }}")],
            **on_column("not_null"),
        },
    ),
    "unbuilt": ("clean", {}),
    "renamed": ("clean", {"data_tests": [holds("price > 0")], **on_column("not_null")}),
    "below_stale": ("stale", on_column("not_null")),
    "below_gap": ("gappy", on_column("not_null")),
    "misdated": ("doubled", on_column("unique")),
    "hourly_table": (
        "clean",
        {"data_tests": [check("freshness", sla="2h")], **on_column("unique")},
    ),
    "hourly_view": ("clean", {"data_tests": [check("freshness", sla="2h")], **on_column("unique")}),
}
HOURLY = ["hourly_table", "hourly_view"]
LATER = ["endless", "unbuilt"]
VIEWS = [
    *("pillars_asset_status", "pillars_checks", "pillars_exposure_status"),
    *("pillars_incidents", "pillars_open_incidents"),
]


def write_project(project):
    database = project.database
    database.query(
        *(
            statement
            for name, (content, _) in SOURCES.items()
            for statement in database.table_statements(name, COLUMNS, content)
        )
    )
    project.configure(
        models={"shop": {"+materialized": "table", "hourly_view": {"+materialized": "view"}}}
    )
    for name, (source, _) in MODELS.items():
        project.write(f"models/{name}.sql", f"select * from {{{{ source('raw', '{source}') }}}}")
    for number, secret in enumerate(SECRETS):
        error = f"exceptions.raise_compiler_error({f'refused {secret} at login'!r}) if execute"
        project.write(f"models/leak_{number}.sql", f"select 1 as id {{{{ {error} }}}}")
    project.write("models/batches.sql", MICROBATCH)
    project.write("models/endless.sql", ENDLESS)
    project.write("macros/holds.sql", HOLDS)
    project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
    write_schema(project, MODELS)


def write_schema(project, models):
    tables = [{"name": name} | settings for name, (_, settings) in SOURCES.items()]
    unit_test = {
        "name": "copies",
        "model": "unbuilt",
        "given": [{"input": "source('raw', 'clean')", "rows": [{"id": 1}]}],
        "expect": {"rows": [{"id": 1}]},
    }
    project.write(
        "models/schema.yml",
        {
            "sources": [{"name": "raw", "schema": project.database.schema, "tables": tables}],
            "models": [{"name": name} | tests for name, (_, tests) in models.items()],
            "unit_tests": [unit_test],
        },
    )


def moved(document, by):
    """With every time in it moved."""

    def move(match):
        return (datetime.fromisoformat(match[0]) + by).isoformat(match[1])

    return json.loads(re.sub(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d", move, json.dumps(document)))


@contextmanager
def edited(project, file):
    path = project.folder / "target" / file
    document = json.loads(path.read_text())
    yield document
    path.write_text(json.dumps(document))


def take_out(project, *names):
    """Split the results about these tables off dbt's last run, to give them another time."""
    with edited(project, "run_results.json") as run:
        taken = [row for row in run["results"] if any(n in row["unique_id"] for n in names)]
        run["results"] = [row for row in run["results"] if row not in taken]
    return run | {"results": taken}


def ingest(project, *runs):
    """What is in target/, and each of these runs as an invocation of its own."""
    folder = project.folder / "archive" / uuid.uuid4().hex
    for run in runs:
        run["metadata"]["invocation_id"] = str(uuid.uuid4())
        project.write(folder / f"{run['metadata']['invocation_id']}.json", json.dumps(run))
    done = project.pillars("ingest", *(["target", folder] if runs else []))
    assert done.code == 0, done.output


def run_and_kill(project, *selection):
    log = project.folder / "logs" / "dbt.log"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.dbt, "run", "--select", *selection, nightly=True)
        while not running.done() and "waiting to be killed" not in log.read_text():
            time.sleep(0.2)
        for dbt in multiprocessing.active_children():
            dbt.kill()
    assert running.result().code == -9, running.result().output


def store_a_year_ahead(project, document):
    """As the first release did, which refused no date."""
    schema = project.history_schema
    own = f"where invocation_id = '{document['metadata']['invocation_id']}'"
    ahead = "{0} = {0} + interval '365' day".format
    project.database.query(
        f"update {schema}.{layout.LOADS} set {ahead('started_at')}, {ahead('finished_at')} {own}",
        f"update {schema}.{layout.RESULTS} set {ahead('started_at')}, {ahead('run_at')} {own}",
        f"delete from {schema}.{layout.STATES}",
    )
    assert project.pillars("status").code == 0  # which works out the state again


def run_the_night(project):
    selection = ["package:shop", *(f"+{view}" for view in VIEWS)]
    built = project.dbt("build", "--select", *selection, "--exclude", *LATER, nightly=True)
    assert built["batches"].status == "partial success", built.output
    nightly_tests = take_out(project, "unique_hourly", "freshness_hourly")
    take_out(project, *HOURLY)
    misdated = take_out(project, "misdated")
    project.dbt("source", "freshness", nightly=True)
    with edited(project, "sources.json") as run:
        run["results"] = [
            moved(row, timedelta(days=-30)) if "forgotten" in row["unique_id"] else row
            for row in run["results"]
        ]
    ingest(project, misdated)
    store_a_year_ahead(project, misdated)
    return nightly_tests


def run_the_day(project, nightly_tests):
    database = project.database
    database.insert("doubled", COLUMNS, rows([0]))
    database.query(f"drop table {database.schema}.dropped")
    twins = {"data_tests": [holds("amount < 0"), holds("amount < 99")], **on_column("not_null")}
    write_schema(project, MODELS | {"twinned": ("clean", twins)})

    done = project.dbt("run", "--select", "rebuilt", "misdated", "batches", *HOURLY, nightly=True)
    assert done.code == 0, done.output
    hourly_run = take_out(project, *HOURLY)
    run_and_kill(project, "killed+")
    ingest(project)

    assert project.dbt("run", "--empty", "--select", "emptied", nightly=True).code == 0
    done = project.dbt("source", "freshness", "--exclude", "source:raw.forgotten", nightly=True)
    assert done.code == 1, done.output
    ingest(project)

    selection = ["source:raw.silent", "test_type:unit", "misdated"]
    done = project.dbt("test", "--select", *selection, pillars_as_of=NOW - timedelta(days=10))
    assert sorted(row.status for row in done.results.values()) == ["fail", "pass", "pass"]
    # Four days of the real run and the real tests, the last of which are ten hours old.
    ingest(
        project,
        *(moved(hourly_run, timedelta(hours=-hours)) for hours in range(96)),
        *(moved(nightly_tests, timedelta(hours=-hours)) for hours in (10.5, 34.5, 58.5, 82.5)),
    )


def read_status(project):
    return {row["asset_name"]: row for row in project.view("pillars_asset_status")}


@pytest.fixture(scope="module")
def story(new_project):
    project = new_project()
    write_project(project)
    nightly_tests = run_the_night(project)
    morning = read_status(project)
    run_the_day(project, nightly_tests)
    status = read_status(project)
    with receivers.webhook() as server:
        done = project.pillars("alert", env={"HOOK": f"http://{server.address}"})
    assert done.code == 0, done.output
    verdict = gate.judge(list(status.values()), selectors=(), fail_on=gate.parse_states(()))
    return SimpleNamespace(
        project=project,
        morning=morning,
        status=status,
        alerted={message["asset_name"] for message in server.received},
        stopped={objection.name: objection.states for objection in verdict.failures},
        checks=project.view("pillars_checks"),
        incidents=project.view("pillars_incidents", "where not is_datasource"),
    )


def contracts(story, name):
    """In the morning, and now."""
    return [status[name]["data_contract_status"] for status in (story.morning, story.status)]


def statuses(story, name):
    return sorted(row["status"] for row in story.checks if row["asset_name"] == name)


@pytest.mark.parametrize("name", ["rebuilt", "emptied", "killed"])
def test_a_pass_is_outdated_once_the_table_is_replaced(story, name):
    assert contracts(story, name) == ["certified", "unknown"]
    assert statuses(story, name) == ["outdated"]
    assert "rebuilt" in story.status[name]["uncertified_reason"]
    assert f"--select {name}" in story.status[name]["certify_step"]
    assert name not in story.alerted
    assert story.stopped.get(name) == (["interrupted"] if name == "killed" else None)


@pytest.mark.parametrize("name", ["untouched", "raw.measured"])
def test_other_jobs_end_no_pass(story, name):
    assert contracts(story, name) == ["certified", "certified"]
    assert name not in {*story.alerted, *story.stopped}


@pytest.mark.parametrize("name", ["twinned", "nightly", "batches"])
def test_a_failure_outlasts_a_like_test_another_jobs_vars_and_the_next_batches(story, name):
    assert contracts(story, name) == ["blocked", "blocked"]
    assert name in story.alerted
    assert "blocked" in story.stopped[name]


def test_a_new_test_does_not_share_its_neighbours_result(story):
    assert statuses(story, "twinned") == ["fail", "pass", "unknown"]


def test_a_replay_of_an_earlier_time_ends_no_failure(story):
    assert story.status["raw.silent"]["freshness_status"] == "stale"
    assert "raw.silent" in story.alerted
    assert "stale" in story.stopped["raw.silent"]


def test_a_failed_batch_is_named_with_the_command_that_reruns_it(story):
    row, day = story.status["batches"], f"{BAD_BATCH:%Y-%m-%d}"
    assert row["pipeline_health"] == "failed"
    assert day in row["pipeline_detail"]
    assert f"--event-time-start {day}" in row["next_step"]


def test_a_column_that_stays_null_fails_on_each_day(story):
    failing = story.project.view(
        layout.FINDINGS, "where asset_id = 'source.shop.raw.nulled' and status = 'fail'"
    )
    assert sorted((TODAY - row["period_start"]).days for row in failing) == [2, 3, 4, 5, 6]
    assert story.status["raw.nulled"]["data_contract_status"] != "certified"


def test_a_unit_test_certifies_nothing(story):
    assert statuses(story, "unbuilt") == ["pass"]
    row = story.status["unbuilt"]
    assert (row["data_contract_status"], row["quality_certification"]) == ("unknown", "uncertified")


def test_a_test_that_cannot_run_fails_the_default_gate(story):
    assert statuses(story, "renamed") == ["error", "pass"]
    assert story.stopped["renamed"] == ["errored"]


def test_an_expired_measurement_fails_the_default_gate(story):
    assert statuses(story, "raw.forgotten") == ["expired", "pass"]
    assert story.stopped["raw.forgotten"] == ["expired"]


def test_a_dropped_source_is_not_fresh_and_is_announced(story):
    assert story.morning["raw.dropped"]["freshness_status"] == "fresh"
    assert story.status["raw.dropped"]["freshness_status"] == "unknown"
    assert "raw.dropped" in story.alerted
    assert "raw.dropped" in story.stopped


@pytest.mark.parametrize(("name", "source"), [("below_stale", "stale"), ("below_gap", "gappy")])
def test_trust_does_not_exceed_that_of_the_source(story, name, source):
    assert statuses(story, name) == ["pass"]
    assert contracts(story, name) == ["warning", "warning"]
    assert f"raw.{source}" in story.status[name]["upstream_incidents"]
    assert f"raw.{source}" in story.alerted
    assert name not in story.alerted


def test_a_stored_run_from_the_future_hides_no_later_failure(story):
    assert contracts(story, "misdated") == ["unknown", "blocked"]


def test_no_part_of_a_secret_in_an_error_is_stored(story):
    messages = [story.status[f"leak_{number}"]["pipeline_detail"] for number in range(len(SECRETS))]
    assert all("refused" in message for message in messages)
    tables = {table: story.project.view(table) for table in layout.tables()}
    memories = [decode_memory(row["content"]) for row in tables.pop(layout.MEMORY)]
    stored = str([tables, memories])
    assert re.findall(r".{0,60}(?:Zq7|hunter).{0,20}", stored) == []


def test_no_incident_has_ended(story):
    assert len(story.incidents) > 10
    assert [row["asset_id"] for row in story.incidents if row["resolved_at"]] == []


@pytest.mark.parametrize("name", HOURLY)
def test_hourly_runs_with_nightly_tests_make_no_noise(story, name):
    assert story.status[name]["pipeline_health"] == "healthy"
    assert statuses(story, name) == ["outdated", "outdated"]
    assert [row for row in story.incidents if row["asset_id"] == f"model.shop.{name}"] == []
    assert name not in {*story.alerted, *story.stopped}
