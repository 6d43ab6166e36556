"""Two builds of the shop: yesterday's, replayed, and today's, on the real clock."""

import csv
import json
import re
import shutil
import tempfile
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import yaml

from demo import raw_data
from harness import processes
from harness.project import REPOSITORY

SHOP = REPOSITORY / "integration_tests" / "shop"
GENERATED = ("target", "logs", "dbt_packages", "*.duckdb", "*.duckdb.wal")
RUN_TIME = re.compile(r'((?:generated|started|completed)_at": ")([\d-]{10}T[\d:]{8})')


def copy_shop(folder, database):
    """Put the shop in an empty folder, with a profile that reaches `database`."""
    shutil.copytree(SHOP, folder, ignore=shutil.ignore_patterns(*GENERATED), dirs_exist_ok=True)
    profiles = {"shop": {"target": "dev", "outputs": {"dev": database.profile()}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profiles))


def play(folder, database, say=print):
    """Fill an empty database, building and ingesting the shop in `folder` as the data arrives."""
    now = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)
    yesterday = now - timedelta(days=1)
    tables = raw_data.generate(now)
    _install_package(folder)

    say("Yesterday's build: a day of advertising spend is missing, and all else is well.")
    _load(database, tables, datetime.min, yesterday)
    replay = json.dumps({"pillars_as_of": str(yesterday)})
    # A replay would fix the views' clock at yesterday, so it leaves them to today's build.
    say(_build(folder, "--vars", replay, "--exclude", "package:pillars", days_ago=1))

    say("Today's build: a partial load, a lost segment, a stale source, late rows, a broken model.")
    _load(database, tables, yesterday, now)
    say(_build(folder, exit_code=1))


def run(folder, program, *arguments, exit_code=0, env=None):
    done = processes.run(program, arguments, folder, env)
    if done.code != exit_code:
        raise RuntimeError(f"{program} {arguments[0]} exited with {done.code}:\n{done.output}")
    return done.stdout


def _build(folder, *options, exit_code=0, days_ago=0):
    """Build and ingest, and return dbt's totals."""
    output = run(folder, "dbt", "build", *options, exit_code=exit_code)
    if days_ago:
        _backdate(folder, timedelta(days=days_ago))
    run(folder, "pillars", "ingest")
    return "  dbt build: " + output.rpartition("Done. ")[2].partition("\n")[0]


def _backdate(folder, by):
    """dbt stamps its files with the real time, and the story needs a run that is a day old."""

    def earlier(match):
        return f"{match[1]}{datetime.fromisoformat(match[2]) - by:%Y-%m-%dT%H:%M:%S}"

    for path in (folder / "target/run_results.json", folder / "target/manifest.json"):
        path.write_text(RUN_TIME.sub(earlier, path.read_text()))
    shutil.rmtree(folder / "target/run")  # its files' times would tell of a build today


def _install_package(folder):
    """What `dbt deps` does for a local package, wherever the shop has been copied to."""
    link = folder / "dbt_packages" / "pillars"
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(REPOSITORY)


def _load(database, tables, after, until):
    """Append the rows that arrived between two times, as the shop's loaders would have."""
    with tempfile.TemporaryDirectory() as folder, closing(database.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("create schema if not exists raw")
        for name, table in tables.items():
            cursor.execute(f"create table if not exists raw.{name} ({table.columns})")
            if not (rows := table.rows_between(after, until)):
                continue
            path = Path(folder, f"{name}.csv")
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            if database.kind == "postgres":
                with path.open() as file:
                    cursor.copy_expert(f"copy raw.{name} from stdin (format csv)", file)
            else:
                cursor.execute(f"copy raw.{name} from '{path}' (header false, auto_detect false)")
