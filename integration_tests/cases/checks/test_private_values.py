"""A value is named only where it is plainly a category, or the user said so."""

import pytest

from harness import samples

DAYS = samples.days("2024-03-01", "2024-03-24")
AT = {"timestamp_column": "at", "as_of": "2024-03-25 06:00"}
PRIVATE = ["ssn", "surname", "diagnosis", "hiv_status", "status", "region"]
NAMED = ["channel", "flavour", "colour"]
DESCRIBED = [
    {"name": "status", "config": {"tags": ["pii"]}},
    {"name": "region", "config": {"meta": {"classification": "PHI"}}},
    {"name": "channel", "config": {"meta": {"contains_pii": False}}},
    {"name": "flavour", "data_tests": [{"accepted_values": {"arguments": {"values": ["x"]}}}]},
]


def rows():
    """Each column has a dozen values. On the last day, a new one replaces four of them."""
    for day in DAYS:
        for n in range(240):
            number = 99 if day == DAYS[-1] and n % 12 < 4 else n % 12
            yield (
                day,
                1654321 + number * 1000000,
                *(f"{name}~{number}" for name in PRIVATE[1:] + NAMED),
            )


def check(name, test, **arguments):
    return {f"pillars.{test}": {"name": name, "arguments": arguments}}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    columns = {"at": "timestamp", "ssn": "bigint"} | dict.fromkeys(PRIVATE[1:] + NAMED, "text")
    project.database.create_table("visits", columns, rows())
    shown = {"show_values": ["colour", "status"]}
    tests = [check("whole", "table_anomalies", **shown)]
    for name in PRIVATE + NAMED:
        tests += [
            check(f"table_{name}", "table_anomalies", columns=name, **AT, **shown),
            check(f"mix_{name}", "distribution_shift", column_name=name, **AT, **shown),
        ]
    tests += [
        check("groups", "row_count", partition_by="status", min=400),
        check("largest", "metric_anomalies", column_name="region", metrics="max", **AT),
    ]
    marked = {
        "name": "marked",
        "identifier": "visits",
        "config": {"tags": ["sensitive"]},
        "data_tests": [check("marked", "table_anomalies", columns="channel", **AT)],
    }
    tables = [{"name": "visits", "columns": DESCRIBED, "data_tests": tests}, marked]
    project.write("models/raw.yml", {"sources": [{"name": "main", "tables": tables}]})
    project.run = project.dbt("test", "--select", "source:main")
    return project


pytestmark = pytest.mark.only("duckdb")


@pytest.mark.parametrize("test", ["table", "mix"])
def test_every_change_is_found_and_only_categories_are_named(project, test):
    said = {name: project.run[f"{test}_{name}"].failing[0]["detail"] for name in PRIVATE + NAMED}
    assert all(name in detail for name, detail in said.items())
    assert [name for name, detail in said.items() if "~99" in detail] == NAMED


@pytest.mark.parametrize("file", ["logs/dbt.log", "target/run_results.json"])
def test_no_private_value_is_in_what_dbt_writes(project, file):
    written = (project.folder / file).read_text()
    values = ["654321", "654,321", *(f"{name}~" for name in PRIVATE)]
    assert [value for value in values if value in written] == []
    assert "channel~99" in written


def test_a_marked_table_names_nothing(project):
    assert "a new value of channel" in project.run["marked"].failing[0]["detail"]
    assert "~" not in str(project.run["marked"].payload)


def test_private_groups_are_numbered_by_size_while_there_is_no_key(project):
    [finding] = project.run["groups"].failing
    assert (finding["observed"], finding["partition_key"]) == (80, "#13")
    assert "[#13]" in finding["detail"]


def test_a_metric_that_is_a_private_value_is_refused(project):
    assert "which is marked as private" in project.run["largest"].message
