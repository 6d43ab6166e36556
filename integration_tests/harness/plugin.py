"""pytest's options and fixtures. A test that uses `new_project` runs once on each database."""

import gc
import os

import pytest

from harness import (
    bqemulator_server,
    databases,
    fake_databricks,
    fakesnow_server,
    postgres_server,
    shortcuts,
    spark_server,
    trino_server,
)
from harness.project import Project


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        action="append",
        choices=[
            "duckdb",
            "postgres",
            "trino",
            "spark",
            "databricks",
            "bigquery",
            "bqemulator",
            "snowflake",
        ],
        help="may be repeated; the default is duckdb and postgres",
    )
    parser.addoption("--no-skips", action="store_true", help="a skipped test is a failure")
    parser.addoption("--dbt-v2", action="store_true", help="run dbt v2 in place of dbt 1.x")


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*databases): the test concerns just these databases")
    config.addinivalue_line("markers", "long: the file starts first, so that workers end together")
    Project.uses_dbt_v2 = config.getoption("dbt_v2")
    if "databricks" in (config.getoption("database") or ()):
        os.environ[fake_databricks.VARIABLE] = "1"
    shortcuts.take()
    gc.set_threshold(100_000)  # the default walks all of dbt's classes again and again


def pytest_generate_tests(metafunc):
    if "database_kind" in metafunc.fixturenames:
        kinds = metafunc.config.getoption("database") or ["duckdb", "postgres"]
        metafunc.parametrize("database_kind", kinds, scope="module")


def pytest_collection_modifyitems(config, items):
    with_duckdb = "duckdb" in (config.getoption("database") or ["duckdb"])

    def applies(item):
        if "database_kind" not in item.fixturenames:  # such a case need not run for each database
            return with_duckdb or "cases" not in item.path.parts
        only = item.get_closest_marker("only")
        return not only or item.callspec.params["database_kind"] in only.args

    items[:] = sorted(filter(applies, items), key=lambda item: not item.get_closest_marker("long"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def postgres_cluster():
    if not postgres_server.programs():
        pytest.skip("Postgres's programs (initdb, pg_ctl) are not installed")
    with postgres_server.running() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def googlesql_port():
    from harness import googlesql_server  # only `make test-bigquery` installs what it imports

    with googlesql_server.running() as port:
        yield port


@pytest.fixture(scope="session")
def bqemulator_port():
    with bqemulator_server.running() as port:
        yield port


@pytest.fixture(scope="session")
def spark_port():
    with spark_server.running() as port:
        yield port


@pytest.fixture(scope="session")
def fakesnow_port():
    with fakesnow_server.running() as port:
        yield port


@pytest.fixture(scope="module")
def new_project(database_kind, request, tmp_path_factory):
    """Makes projects, each with an empty database. Keywords go into dbt_project.yml."""

    def make(**settings):
        folder = tmp_path_factory.mktemp(database_kind)
        if database_kind == "postgres":
            database = databases.Postgres(request.getfixturevalue("postgres_cluster"))
        elif database_kind == "trino":
            database = databases.Trino(int(os.environ[trino_server.PORT_VARIABLE]))
        elif database_kind == "spark":
            database = databases.Spark(request.getfixturevalue("spark_port"))
        elif database_kind == "databricks":
            database = databases.Databricks(request.getfixturevalue("spark_port"))
        elif database_kind == "bigquery":
            database = databases.BigQuery(request.getfixturevalue("googlesql_port"))
        elif database_kind == "bqemulator":
            database = databases.BigQuery(request.getfixturevalue("bqemulator_port"))
            (folder / "macros").mkdir()
            (folder / "macros/stand_ins.sql").write_text(bqemulator_server.STAND_INS)
        elif database_kind == "snowflake":
            database = databases.Snowflake(request.getfixturevalue("fakesnow_port"))
            (folder / "macros").mkdir()
            (folder / "macros/stand_ins.sql").write_text(fakesnow_server.STAND_INS)
        else:
            database = databases.DuckDB(folder)
        return Project(folder, database, **settings)

    return make
