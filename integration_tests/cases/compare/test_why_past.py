"""Two mornings, between which some tables lose or spoil rows that had settled."""

from datetime import datetime, timedelta

import pytest

from harness.pull_requests import ORDERS, RAW, orders

START, DAYS = datetime(2024, 3, 1), 30
COLUMNS = "order_id, ordered_at, channel, depot, amount, {} as postcode"
PLAIN = f"select {COLUMNS.format('cast(order_id % 900 as varchar)')} from {{{{ ref('staged') }}}}"
EDITS = {
    "no_app": f"{PLAIN} where channel <> 'app'",
    "no_depot": f"{PLAIN} where depot <> 'DL'",
    "late_start": f"{PLAIN} where ordered_at >= date '2024-03-15' or order_id % 2 = 0",
    "nulled": PLAIN.replace("cast(order_id % 900", "cast(nullif(order_id % 3, 1)"),
    "two_faults": PLAIN.replace("cast(order_id", "cast(case when order_id < 3000 then order_id end")
    + " where order_id < 3000 or channel <> 'web'",
}


@pytest.fixture(scope="module")
def said(new_project):
    project = new_project(models={"shop": {"+materialized": "table"}})
    database = project.database
    database.create_table("orders", ORDERS, orders(range(DAYS * 100), START))
    check = {"pillars.table_anomalies": {"arguments": {"timestamp_column": "ordered_at"}}}
    source = {"name": "raw", "schema": database.schema, "tables": [{"name": "orders"}]}
    models = [{"name": name, "data_tests": [check]} for name in EDITS]
    project.write("models/schema.yml", {"sources": [source], "models": models})
    project.write("models/staged.sql", f"select *, carrier as depot from {RAW}")
    for day, files in ((DAYS, dict.fromkeys(EDITS, PLAIN)), (DAYS + 1, EDITS)):
        for name, sql in files.items():
            project.write(f"models/{name}.sql", sql)
        now = START + timedelta(days=day, hours=6)
        project.dbt("build", "--exclude", "package:pillars", pillars_as_of=str(now))
        assert (done := project.pillars("ingest")).code == 0, done.output
        if day == DAYS:
            database.insert("orders", ORDERS, orders(range(DAYS * 100, DAYS * 100 + 100), START))
    return {
        flags: project.pillars("why", *flags.split()).output.split("\n\n")
        for flags in ("", "--show-values")
    }


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("no_app", "", "now have 33% fewer rows"),
        ("no_app", "", "All of the missing rows have channel = app."),
        ("no_depot", "", "All of the missing rows have one value of depot."),
        ("late_start", "", " to 2024-03-14) now have 50% fewer rows"),
        ("nulled", "", "All of the rows with a null postcode have channel = app."),
        ("two_faults", "", "Rows with a null postcode: 66 of 66"),
        ("two_faults", "", "of the missing rows have channel = web."),
        ("no_depot", "--show-values", "depot = DL"),
    ],
)
def test_it_says_which_days_and_which_segment(said, name, flags, words):
    block = "\n".join(block for block in said[flags] if name in block.partition("\n")[0])
    assert words in block, block


def test_a_pipe_gets_no_value_that_is_not_known_to_be_harmless(said):
    assert "DL" not in "".join(said[""])
