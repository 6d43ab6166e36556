"""How long current state takes to read, with a short history, a long one and a long run log."""

from contextlib import closing
from datetime import timedelta
from functools import partial

from benchmarks import measure
from harness.artifacts import Artifacts, freshness, result
from pillars.history import layout
from pillars.text.clock import now

PIPELINES = 100
TIMES = ("run_at", "started_at", "finished_at", "loaded_at", "opened_at", "resolved_at")
VIEWS = ("pillars_asset_status", "pillars_open_incidents")


def make_history(project, assets):
    """Two runs of a layered DAG with three checks an asset. One model in a hundred has failed."""
    shop = Artifacts(project.folder / "runs")
    layer = assets // 10
    ids = [shop.source(f"raw.table_{number}") for number in range(layer)]
    for number in range(layer, assets):
        above = ids[(number // layer - 1) * layer :][:layer]
        parents = above[number % layer], above[number * 7 % layer]
        ids.append(shop.model(f"model_{number}", *parents, meta={"pillars": {"run_every": "26h"}}))
    checks = {}
    for asset in ids:
        shop.test("not_null", asset, column_name="id")
        shop.test("unique", asset, column_name="id")
        checks[shop.test("pillars.freshness", asset)] = freshness(now() - timedelta(hours=8), 24)
    builds = {asset: result("success", seconds=40 + len(asset)) for asset in ids[layer:]}
    assert project.dbt("run").code == 0
    shop.build(
        now() - timedelta(hours=7), builds | checks | dict.fromkeys(ids[layer + 1 :: 97], "error")
    )
    shop.build(now() - timedelta(hours=1), checks | dict.fromkeys(ids[layer::97], "error"))
    took = measure.seconds(partial(shop.ingest, project))
    if project.database.kind == "postgres":
        project.database.query("analyze")  # as autovacuum does within a minute
    print(f"The first ingest of a project took {took:.0f} s.", flush=True)
    return project


def lengthen(project, runs):
    """As if so many earlier runs had been ingested, each with its results and ended incidents."""
    schema = project.history_schema

    def copies(table, condition="true"):
        def copied(column):
            if column in TIMES:
                return f"{column} - n * interval '6 hours'"
            return f"{column} || n" if column in ("load_id", "invocation_id") else column

        columns = layout.tables()[table]
        return f"""
            insert into {schema}.{table} ({", ".join(columns)})
            select {", ".join(map(copied, columns))}
            from {schema}.{table}, generate_series(1, {runs // 2}) as runs (n) where {condition}"""

    project.database.query(
        copies(layout.LOADS),
        copies(layout.RESULTS),
        copies(layout.INCIDENTS, "is_final"),
        f"update {schema}.{layout.STATES}"
        f" set load_count = (select count(*) from {schema}.{layout.LOADS})",
        "analyze",
    )
    return project


def with_run_log(new_project, rows):
    """A hundred hourly pipelines. The log has no index."""
    project = new_project(vars={"pillars_run_log": "{{ source('main', 'run_log') }}"})
    end = f"timestamp '{now()}' - floor(n / {PIPELINES}) * interval '1 hour'"
    project.database.query(
        f"""create table main.run_log as
        select 'pipeline_' || (n % {PIPELINES}) as pipeline_name, 'success' as status,
            cast({end} as date) as batch_date, {end} - interval '5 minutes' as start_time,
            {end} as end_time, 5000 + n % 97 as rows_loaded,
            'table_' || (n % {PIPELINES}) as target_table
        from generate_series(1, {rows}) as numbers (n)""",
        "analyze",
    )
    project.write(
        "models/log.yml", {"sources": [{"name": "main", "tables": [{"name": "run_log"}]}]}
    )
    return project


def read(project, view):
    with closing(project.database.connect()) as connection:
        cursor = connection.cursor()

        def query():
            cursor.execute(f"select * from {project.history_schema}.{view}")
            assert cursor.fetchall()

        return measure.seconds(query)


def main():
    options = measure.options(__doc__, assets=3000, runs=400, logged=1_000_000, rounds=3)
    for kind in options.database:
        with measure.projects(kind) as new_project:
            projects = {"2 runs": make_history(new_project(), options.assets)}
            if kind != "trino":
                long = lengthen(make_history(new_project(), options.assets), options.runs)
                logged = make_history(with_run_log(new_project, options.logged), options.assets)
                projects |= {
                    f"{options.runs} more runs": long,
                    f"{options.logged:,} logged runs": logged,
                }
            for view in VIEWS:
                readings = (partial(read, project, view) for project in projects.values())
                timings = measure.interleaved(options.rounds, *readings)
                for label, took in zip(projects, timings, strict=True):
                    target = "2 s" if kind == "trino" else "1 s"
                    measure.show(f"{kind}: {view}, {label} / 2 runs", took, timings[0], target)


if __name__ == "__main__":
    main()
