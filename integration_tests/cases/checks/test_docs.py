"""The manual's examples run, and its pages name every argument."""

import re
from datetime import datetime, timedelta

import pytest
import yaml

from harness.project import REPOSITORY

CHECKS = sorted(path.stem for path in (REPOSITORY / "tests/generic").glob("*.sql"))
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
TIMES = ["ordered_at", "updated_at", "loaded_at", "created_at", "visited_at"]
VALUES = {
    "status": ("text", "paid"),
    "postcode": ("text", "12345"),
    "receipt": ("text", "aGk="),
    "vendor": ("text", "acme"),
    "country": ("text", "NL"),
    "diagnosis": ("text", "flu"),
    "amount": ("double", 10),
    "size_bytes": ("bigint", 5000),
    "rows_loaded": ("bigint", 100),
}


def blocks(language):
    for page in PAGES:
        for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL):
            if any(f"pillars.{check}" in text for check in CHECKS):
                yield page.stem, text


def examples():
    """Each table of each example, under a name of its own."""
    for number, (page, text) in enumerate(blocks("yaml")):
        content = yaml.safe_load(text)
        tables = [table for source in content.get("sources", []) for table in source["tables"]]
        for table in content.get("models", []) + tables:
            name = re.sub(r"\W", "_", f"{page}_{number}_{table['name']}").lower()
            yield table | {"name": name, "identifier": "orders"}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    times = [datetime(2024, 6, 12) - timedelta(hours=hours) for hours in range(1, 24 * 10)]
    columns = dict.fromkeys(TIMES, "timestamp") | {"file_date": "date"}
    project.database.create_table(
        "orders",
        columns | {name: sql_type for name, (sql_type, _) in VALUES.items()},
        [(*[at] * len(TIMES), at.date(), *(value for _, value in VALUES.values())) for at in times],
    )
    misspelt = [
        {
            f"pillars.{check}": {
                "name": f"misspelt_{check}",
                "arguments": {"column_name": "x", "z": 1},
            }
        }
        for check in CHECKS
    ]
    tables = [*examples(), {"name": "orders"}, {"name": "misspelt", "data_tests": misspelt}]
    source = {"name": "raw", "schema": project.database.schema, "tables": tables}
    shop = source | {"name": "shop", "tables": [{"name": "orders"}]}
    project.write("models/raw.yml", {"sources": [source, shop]})
    for number, (_, sql) in enumerate(blocks("sql")):
        project.write(
            f"models/own_{number}.sql", sql.replace('ref("orders")', 'source("raw", "orders")')
        )
    return project.dbt("build", "--exclude", "package:pillars", pillars_as_of="2024-06-12")


def test_every_example_runs(run):
    results = {name: result for name, result in run.results.items() if "misspelt" not in name}
    broken = {name: result.message for name, result in results.items() if result.status == "error"}
    assert not broken
    ran = {
        result.payload["check"] for name, result in results.items() if not name.startswith("own_")
    }
    assert ran == set(CHECKS)
    assert run["own_0"].status == "success"


@pytest.mark.parametrize("check", CHECKS)
def test_every_argument_is_in_the_manual(run, check):
    accepted = re.search(r"it accepts (.*?)\.", run[f"misspelt_{check}"].message)[1].split(", ")
    is_rule = f"\n## {check}\n" in (REPOSITORY / "docs/checks/values.md").read_text()
    pages = [f"checks/{'values' if is_rule else check}.md", "checks.md", "time.md", "detection.md"]
    text = "".join((REPOSITORY / "docs" / page).read_text() for page in pages)
    assert [name for name in accepted if f"`{name}`" not in text] == []
