"""Imported by the process that every call is forked from, to do their common work once.

Most of a small call goes to imports, to reading macros, and to code that dbt generates on first
use. So this process rehearses a build and an ingest. Every cache is keyed by the text that it is
about, and dbt's own state is put back.
"""

import contextvars
import gc
import importlib
import json
import os
import pkgutil
import tempfile
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import dbt.adapters.postgres
import dbt.context.base
import dbt.task.freshness
import jinja2
import typer
from dbt import deprecations, flags
from dbt.adapters.duckdb import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt_common import exceptions
from dbt_common.clients.jinja import MacroFuzzEnvironment, template_cache
from dbt_common.dataclass_schema import dbtClassMixin
from dbt_common.events import event_manager_client, functions
from dbt_common.tests import enable_test_caching

import pillars
from harness import fake_databricks, shortcuts
from harness.databases import DuckDB
from harness.project import REPOSITORY, Project
from pillars.cli.app import app

BYTECODE = REPOSITORY / ".pytest_cache" / f"jinja-{jinja2.__version__}-{version('dbt-common')}"
CHECK = {"pillars.row_count": {"arguments": {"min": 1}}}
REHEARSAL = {
    "seeds/rows.csv": "id\n1\n",
    "models/orders.sql": "{{ config(materialized='table') }} select * from {{ ref('rows') }}",
    "tests/none.sql": "select * from {{ source('main', 'rows') }}, {{ ref('orders') }} limit 0",
    "models/schema.yml": {
        "sources": [{"name": "main", "tables": [{"name": "rows"}]}],
        "models": [{"name": "orders", "columns": [{"name": "id"}], "data_tests": [CHECK]}],
        "exposures": [{"name": "board", "type": "dashboard", "owner": {"name": "finance"}}],
    },
}


def compile_once(environment, source, *arguments, compile_anew=jinja2.Environment.compile, **named):
    """What one fork compiles, the next reads from a file. Only a loader's templates have names."""
    if arguments or named:
        return compile_anew(environment, source, *arguments, **named)
    key = f"{type(environment)}{environment.autoescape}{sorted(environment.extensions)}{source}"
    if key not in compiled:
        bucket = bytecode.get_bucket(environment, key, None, source)
        if not bucket.code:
            bucket.code = compile_anew(environment, source)
            bytecode.set_bucket(bucket)
        compiled[key] = bucket.code
    return compiled[key]


def parse_once(environment, source, parse_anew=MacroFuzzEnvironment.parse):
    if source not in parsed:
        parsed[source] = parse_anew(environment, source)
    return parsed[source]


def dump_at_once(document, file, **options):
    """Only `dumps` uses the encoder that is written in C."""
    file.write(json.dumps(document, **options))


def validate_once(kind, data, validate_anew=dbtClassMixin.validate.__func__):
    """Most nodes have one of a few configs."""
    if (key := (kind, repr(data))) not in valid:
        validate_anew(kind, data)
        valid.add(key)


def secrets_once(search=exceptions.base.env_secrets):
    """dbt would search the environment for each line of its log, and each step of a dispatch."""
    if (size := len(os.environ)) not in secrets:  # it grows when dbt reads a .env file
        secrets[size] = search()
    return secrets[size]


def rehearse(folder):
    project = Project(folder, DuckDB(folder))
    for path, content in REHEARSAL.items():
        project.write(path, content)
    places = [f"--project-dir={folder}", f"--profiles-dir={folder}", "--log-level=none"]
    # The static parser starts a pool of threads, for which a fork would wait for ever.
    places += ["--no-send-anonymous-usage-stats", "--no-static-parser"]
    for macro in dbtRunner().invoke(["parse", *places]).result.macros.values():
        template_cache.get_node_template(macro)
    dbtRunner().invoke(["build", "--select", "package:shop", *places])
    DuckDBConnectionManager.close_all_connections()
    command = pillars.Project(folder, profiles_dir=folder)
    command.ingest()
    command.ingest(folder / "target")
    command.status()
    for name, subcommand in typer.main.get_command(app).commands.items():
        subcommand.make_context(name, [], resilient_parsing=True)


gc.disable()  # no fork lives long
enable_test_caching()
BYTECODE.mkdir(parents=True, exist_ok=True)
bytecode = jinja2.FileSystemBytecodeCache(str(BYTECODE))
compiled, parsed, valid, secrets = {}, {}, set(), {}
jinja2.Environment.compile = compile_once
MacroFuzzEnvironment.parse = parse_once
dbtClassMixin.validate = classmethod(validate_once)
dbt.context.base.get_context_modules = cache(dbt.context.base.get_context_modules)
typer.main.get_command = cache(typer.main.get_command)
json.dump = dump_at_once
if "PYTEST_VERSION" in os.environ:  # the demo and the benchmarks fork too
    shortcuts.take()
if fake_databricks.VARIABLE in os.environ:
    fake_databricks.install()
dbt.adapters.postgres.PostgresCredentials.json_schema()

first_flags = flags.get_flags()
# Whatever is broken here, the test that meets it reports it better.
with suppress(Exception), tempfile.TemporaryDirectory() as scratch:
    for module in pkgutil.walk_packages(pillars.__path__, "pillars."):
        importlib.import_module(module.name)
    contextvars.Context().run(rehearse, Path(scratch))
flags.set_flags(first_flags)
deprecations.reset_deprecations()
functions.reset_metadata_vars()
event_manager_client.cleanup_event_logger()
# Only now, since each fork has an environment of its own.
functions.env_secrets = exceptions.base.env_secrets = secrets_once
gc.freeze()
