"""The code of the manual, in real Dagster and Airflow: `make test-orchestrators`.

The tests follow one another through five nights of one project.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import databases, processes, receivers
from harness.project import REPOSITORY, Project

PAGE = (REPOSITORY / "docs" / "orchestrators.md").read_text()
RECIPES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
(PROJECT_SETTINGS,) = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
ORDERS = "select amount, ordered_at from {{ source('raw', 'sales') }}"


class Orchestrator:
    def __init__(self, project, home, webhook):
        self.project, self.home, self.webhook = project, home, webhook
        self.programs = Path(os.environ[f"PILLARS_TEST_{self.name.upper()}"]).resolve() / "bin"
        self.install()

    def call(self, *arguments):
        environment = processes.environment(
            PATH=f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            PYTHONPATH="",
            TMPDIR=str(self.home),
            DBT_PROJECT_DIR=str(self.project.folder),
            ALERT_URL=f"http://{self.webhook.address}",
            **self.settings(),
        )
        done = subprocess.run(
            [self.programs / self.name, *arguments],
            cwd=self.home,
            env=environment,
            capture_output=True,
            text=True,
            timeout=processes.TIMEOUT_SECONDS,
        )
        return processes.Finished(done.returncode, done.stdout, done.stderr)

    def night(self, succeeds):
        """Build, and then watch. Returns the build's output and the new alerts."""
        self.webhook.received.clear()
        built = self.run("nightly")
        assert (built.code == 0) == succeeds, built.output[-8000:]
        watched = self.run("watch")
        assert watched.code == 0, watched.output[-8000:]
        return built.output, list(self.webhook.received)

    def status(self, column):
        return {row["asset_name"]: row[column] for row in self.project.view("pillars_asset_status")}


class Dagster(Orchestrator):
    name = "dagster"
    run_page = r"https://dagster.example.com/runs/[-\w]{36}"

    def settings(self):
        return {"DAGSTER_HOME": str(self.home), "DAGSTER_DISABLE_TELEMETRY": "1"}

    def install(self):
        (self.home / "dagster.yaml").write_text("telemetry: {enabled: false}")
        (self.home / "recipe.py").write_text(RECIPES[0])

    def run(self, job):
        return self.call("job", "execute", "--python-file", "recipe.py", "--job", job)


class Airflow(Orchestrator):
    name = "airflow"
    recipe = RECIPES[1]
    run_page = r"http://.*/dags/nightly/runs/.*"

    def settings(self):
        return {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
            "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
            "OPENLINEAGE_DISABLED": "true",
            "SCARF_ANALYTICS": "false",
        }

    def install(self):
        (self.home / "dags").mkdir()
        (self.home / "dags" / "recipe.py").write_text(self.recipe)
        done = self.call("db", "migrate")
        assert done.code == 0, done.output

    def run(self, job):
        return self.call("dags", "test", job)


class AirflowWithoutCosmos(Airflow):
    page = (REPOSITORY / "docs" / "recipes.md").read_text()
    recipe = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1].replace(
        'DAG("build"', 'DAG("nightly"'
    )


def write_shop(project):
    database = project.database
    database.query(
        "create table main.sales as select 10 as amount, now() as ordered_at, now() as loaded_at"
    )
    project.write(
        "profiles.yml", {"shop": {"target": "prod", "outputs": {"prod": database.profile()}}}
    )
    project.write("pillars.yml", {"routes": [{"webhook_env": "ALERT_URL"}]})
    project.write("models/orders.sql", "{{ config(materialized='table') }}" + ORDERS)
    project.write("models/revenue.sql", "select sum(amount) as total from {{ ref('orders') }}")
    rule = {"error_after": {"count": 1, "period": "day"}}
    sales = {"name": "sales", "config": {"loaded_at_field": "loaded_at", "freshness": rule}}
    fresh = {
        "arguments": {"timestamp_column": "ordered_at", "sla": "1 day"},
        "config": {"severity": "warn"},
    }
    checks = [{"pillars.freshness": fresh}, {"pillars.row_count": {"arguments": {"min": 1}}}]
    project.write(
        "models/schema.yml",
        {
            "sources": [{"name": "raw", "schema": "main", "tables": [sales]}],
            "models": [{"name": "orders", "data_tests": checks}],
        },
    )
    parsed = project.dbt("parse")
    assert parsed.code == 0, parsed.output


@pytest.fixture(scope="module", params=[Dagster, Airflow, AirflowWithoutCosmos])
def orchestrator(request, postgres_cluster, tmp_path_factory):
    database = databases.Postgres(postgres_cluster)
    project = Project(tmp_path_factory.mktemp("shop"), database, **yaml.safe_load(PROJECT_SETTINGS))
    write_shop(project)
    with receivers.webhook() as webhook:
        yield request.param(project, tmp_path_factory.mktemp("home"), webhook)


def events(alerts):
    return sorted((alert["event"], alert["asset_name"], alert["pillar"]) for alert in alerts)


def test_a_clean_build_is_stored_and_tells_nobody(orchestrator):
    _, alerts = orchestrator.night(succeeds=True)
    assert alerts == []
    assert orchestrator.status("data_contract_status")["orders"] == "certified"
    assert orchestrator.status("pipeline_health")["revenue"] == "healthy"
    assert orchestrator.status("freshness_status")["raw.sales"] == "fresh"


def test_a_failing_model_fails_the_job_and_makes_one_alert(orchestrator):
    orchestrator.project.database.query("alter table main.sales rename amount to net")
    _, alerts = orchestrator.night(succeeds=False)
    assert events(alerts) == [("opened", "orders", "pipeline")]
    assert alerts[0]["error_class"] == "missing_column"
    assert re.fullmatch(orchestrator.run_page, alerts[0]["run_url"])
    assert orchestrator.status("data_contract_status")["revenue"] == "warning"


def test_a_parse_error_makes_an_alert_with_its_cause(orchestrator):
    orchestrator.project.write("models/typo.sql", "select * from {{ ref('odrers') }}")
    _, alerts = orchestrator.night(succeeds=False)
    assert events(alerts) == [("opened", "dbt", "pipeline")]
    assert "'odrers' which was not found" in alerts[0]["detail"]


def test_the_repair_ends_both_incidents(orchestrator):
    (orchestrator.project.folder / "models" / "typo.sql").unlink()
    orchestrator.project.database.query("alter table main.sales rename net to amount")
    _, alerts = orchestrator.night(succeeds=True)
    assert events(alerts) == [("resolved", "dbt", "pipeline"), ("resolved", "orders", "pipeline")]
    assert {alert["resolution"] for alert in alerts} == {"fixed"}


def test_the_gate_stops_what_dbt_only_warns_of(orchestrator):
    orchestrator.project.database.query("update main.sales set ordered_at = '2020-01-01'")
    output, alerts = orchestrator.night(succeeds=False)
    assert re.search("orders( is|:) stale", output)
    assert orchestrator.status("pipeline_health")["revenue"] == "healthy"
    assert events(alerts) == [("opened", "orders", "freshness")]
