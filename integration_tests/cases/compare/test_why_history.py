"""What `why` takes from history: two builds, between which a seed shrinks and a model is edited."""

from datetime import datetime

import pytest

from pillars.status.past import unusual_move

FLIGHTS = "select * from {{ ref('routes') }} join {{ ref('stg_airports') }} using (code)"
MODELS = {
    "stg_airports": "select * from {{ ref('airports') }}",
    "flights": FLIGHTS,
    "by_macro": "select * from {{ ref('routes') }} where {{ kept() }}",
    "edited": "select * from {{ ref('routes') }}",
    "below_edited": "select * from {{ ref('edited') }}",
    "kept_rows": "{{ config(materialized='incremental') }} select * from {{ ref('routes') }}"
    " where {{ kept() }} {{ 'and false' if is_incremental() }}",
}
CHECKED = ("flights", "below_edited", "by_macro", "kept_rows")
KEPT = "{%% macro kept() %%} %s {%% endmacro %%}"
COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    check = {"pillars.row_count": {"arguments": {"min": 4}, "config": {"severity": "warn"}}}
    checked = [{"name": name, "data_tests": [check]} for name in CHECKED]
    checked[-1]["data_tests"].append({"pillars.row_count": {"arguments": {"min": 4, "max": 9}}})
    project.write("models/checks.yml", {"models": checked})
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    project.write("seeds/routes.csv", "code\na\nb\nc\nd\n")

    def build(airports):
        project.write("seeds/airports.csv", "\n".join(["code", *airports]))
        built = project.dbt("build", "--exclude", "package:pillars")
        assert built.code == 0, built.output
        assert (done := project.pillars("ingest", env={"GITHUB_SHA": COMMIT})).code == 0, (
            done.output
        )

    project.write("macros/kept.sql", KEPT % "true")
    build("abcde")
    assert project.pillars("why").stdout == "No incident is open.\n"
    project.write("models/edited.sql", MODELS["edited"] + " where code <> 'a'")
    project.write("macros/kept.sql", KEPT % "code <> 'a'")
    build("abc")
    return project


@pytest.mark.parametrize(
    ("counts", "moves"),
    [
        ([1458, 1458, 1455], [(1458, 1455)]),
        ([1458, 1458, 1459], [(1458, 1459)]),
        ([1000, 1100, 1210], []),
        ([1000, 1100, 2200], [(1100, 2200)]),
        ([1000, 1010], []),
        ([1000, 1100, 1200, 9000, 9100], []),
        ([1000, 1100, 1200, 9000, 17_000], [(9000, 17_000)]),
        ([1000, 1100, 1110, 1120, 1220], []),
        ([1000, 2000], [(1000, 2000)]),
    ],
)
def test_a_parent_that_grows_as_usual_has_not_changed(counts, moves):
    days = [datetime(2024, 3, day) for day in range(1, len(counts) + 1)]
    sizes = [{"run_at": day, "row_count": count} for day, count in zip(days, counts, strict=True)]
    assert list(unusual_move(sizes, last_well=days[-2])) == moves


def test_it_names_the_parent_whose_rows_changed_behind_a_view(project):
    assert project.pillars("why", "flights").output.splitlines()[1:3] == [
        "  Its SQL did not change.",
        "  In the same run airports went from 5 to 3 rows.",
    ]


def test_status_alerts_and_the_report_name_that_parent_too(project):
    project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
    assert project.pillars("report", "--output", "report.html").code == 0
    for said in (
        project.pillars("status", "flights").stdout,
        project.pillars("alert", "--dry-run").stdout,
        (project.folder / "report.html").read_text(),
    ):
        assert "airports went from 5 to 3 rows" in " ".join(said.split())


def test_it_names_the_ancestor_whose_sql_changed_once_and_with_the_commit(project):
    said = project.pillars("why", "below_edited").output
    assert said.count("edited's SQL changed in the run that broke it (commit 0123456).") == 1
    assert "airports" not in said


def test_an_edited_macro_is_named_and_the_sql_is_not_called_unchanged(project):
    said = project.pillars("why", "by_macro").output
    assert said.count("Its macro kept changed in the run that broke it (commit 0123456).") == 1
    assert "did not change" not in said


def test_what_a_later_full_refresh_moves_is_put_down_to_the_commit(project):
    project.dbt("build", "--select", "kept_rows", "--full-refresh")
    project.pillars("ingest", env={"GITHUB_SHA": COMMIT[::-1]})
    said = project.pillars("why", "kept_rows").output
    assert "Its macro kept changed earlier (commit 0123456), and this full refresh" in said
    assert "did not change" not in said
