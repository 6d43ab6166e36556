"""One table of examples, for the rule as dbt runs it and as the `pillars` command does."""

import json

import pytest

from pillars.privacy import privacy_of

pytestmark = pytest.mark.only("duckdb")


def tags(*names):
    return {"config": {"tags": list(names)}}


def meta(**keys):
    return {"config": {"meta": keys}}


ACCEPTED = {"data_tests": [{"accepted_values": {"arguments": {"values": ["x"]}}}]}
# A column's name, its YAML, its table's YAML, and what holds in that table and two models below.
EXAMPLES = [
    ("category", {}, {}, "shown", "shown"),
    ("OrderStatus", {}, {}, "shown", "shown"),
    ("hiv_status", {}, {}, "unnamed", "unnamed"),
    ("colour", ACCEPTED, {}, "shown", "unnamed"),
    *(
        ("category", mark, {}, "column", "column")
        for mark in [
            *map(tags, ["pii", "PHI", "confidential", "hipaa", "restricted", "PIIData"]),
            tags("pii") | ACCEPTED,
            meta(gdpr="special"),
            meta(personal_data=True),
            meta(pii="No export"),
            meta(isSensitive=True),
            meta(sensitivity="high"),
            meta(not_pii=False),
            {"databricks_tags": {"pii": "true"}},
            meta(governance={"class": "phi"}),
            meta(governance={"pii": "No export"}),
            {"policy_tags": ["projects/1/policyTags/2"]},
        ]
    ),
    *(
        ("category", mark, {}, "maybe", "maybe")
        for mark in [tags("geheim"), tags("philadelphia"), meta(level=3), meta(is_public=False)]
    ),
    ("category", tags("l3") | ACCEPTED, {}, "maybe", "maybe"),
    ("category", meta(contains_pii=False, pii="no"), {}, "shown", "shown"),
    ("category", meta(owner="privacy-team", label="Category"), {}, "shown", "shown"),
    ("category", {}, tags("nightly", "finance"), "shown", "shown"),
    ("category", {}, tags("geheim"), "unnamed", "unnamed"),
    ("category", {}, meta(classification="Confidential"), "table", "maybe"),
    ("listed", {}, {}, "shown", "shown"),
    ("listed", tags("geheim"), {}, "shown", "shown"),
    ("listed", tags("pii"), {}, "column", "column"),
    ("listed", {}, tags("pii"), "table", "shown"),
]
ASK = """{% macro ask(questions) %}
    {% set answers = [] %}
    {% for node_id, name in questions %}
        {% set spec = {"node": {"unique_id": node_id}, "show_values": ["listed"]} %}
        {% do answers.append(pillars._privacy(spec, name)) %}
    {% endfor %}
    {{ print("answers: " ~ tojson(answers)) }}
{% endmacro %}"""
LISTS = [{"pillars.row_count": {"arguments": {"min": 1, "show_values": "listed"}}}]


@pytest.fixture(scope="module")
def answers(new_project):
    """By example: what dbt says, and what Python says."""
    project, tables, models, questions = new_project(), [], [], []
    for n, (name, column, table, *_) in enumerate(EXAMPLES):
        tables.append({"name": f"t{n}", "columns": [{"name": name} | column]} | table)
        project.write(f"models/child{n}.sql", f"from {{{{ source('raw', 't{n}') }}}}")
        project.write(f"models/mart{n}.sql", f"from {{{{ ref('child{n}') }}}}")
        if name == "listed":
            tables[-1]["data_tests"] = LISTS
            models.append({"name": f"mart{n}", "data_tests": LISTS})
        questions += [(f"source.shop.raw.t{n}", name), (f"model.shop.mart{n}", name)]
    sources = [{"name": "raw", "tables": tables}]
    project.write("models/raw.yml", {"sources": sources, "models": models})
    project.write("macros/ask.sql", ASK)
    run = project.dbt("run-operation", "ask", "--args", json.dumps({"questions": questions}))
    assert run.code == 0, run.output
    in_dbt = json.loads(run.stdout.partition("answers: ")[2].splitlines()[0])
    manifest = json.loads((project.folder / "target/manifest.json").read_text())
    in_python = [privacy_of(node_id, manifest).of(name).pop() for node_id, name in questions]
    return [(in_dbt[n : n + 2], in_python[n : n + 2]) for n in range(0, len(questions), 2)]


@pytest.mark.parametrize("place", range(len(EXAMPLES)))
def test_dbt_and_the_command_agree_with_the_example(answers, place):
    expected = list(EXAMPLES[place][3:])
    assert answers[place] == (expected, expected), EXAMPLES[place]


def test_a_mark_in_either_build_counts_and_an_unknown_table_names_nothing():
    plain, marked = ({"nodes": {"a": {"columns": {"status": c}}}} for c in ({}, tags("pii")))
    assert privacy_of("a", plain, plain).may_name_values("status")
    assert not privacy_of("a", plain, marked).may_name_values("status")
    assert not privacy_of("b", plain).may_name_values("status")
