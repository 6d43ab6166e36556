"""A rebuilt table rewrites its own baseline, so its past is compared with what history recorded."""

import json
from datetime import datetime, timedelta

import pytest

from harness import samples
from harness.checks import Cases

COLUMNS = {
    "at": "timestamp",
    "id": "bigint",
    "status": "text",
    "shipped_at": "timestamp",
    "amount": "double",
}
FIRST = datetime(2024, 3, 1)


def orders(today, rows_a_day=60):
    """Old rows have their status updated, and one in twenty arrives three days late."""
    rows = []
    for number, day in enumerate(samples.days(str(FIRST), f"2024-04-{today:02}")[:-1]):
        age = (datetime(2024, 4, today) - day).days
        for n in range(rows_a_day):
            if n % 20 or age > 3:
                at = day + timedelta(minutes=24 * n)
                status = "pending" if age < 2 else "packed" if age < 4 else "shipped"
                shipped_at = at + timedelta(days=3) if status == "shipped" else None
                rows.append((at, number * 100 + n, status, shipped_at, 10 + n % 7))
    return rows


def drop(rows, tenths=3):
    return [row for row in rows if row[1] % 10 >= tenths]


CHANGES = {
    "dropped": drop,
    "multiplied": lambda rows: rows + [row for row in rows if row[1] % 10 == 1],
    "fivefold": lambda rows: rows * 5,
    "scaled": lambda rows: [(*row[:4], row[4] * 100) for row in rows],
    "cut": lambda rows: [(*row[:4], row[4] * 0.76) for row in rows],
    "nulled": lambda rows: [(*row[:4], None) for row in rows],
    "zeroed": lambda rows: [(row[0].replace(minute=0), *row[1:4], 0) for row in rows],
    "updated": list,
    "upgraded": drop,
    "expiring": lambda rows: [row for row in rows if row[0] >= FIRST + timedelta(days=2)],
}
CHANGES_BY_RUN = {
    "whole_dropped": drop,
    "whole_segment": lambda rows: [
        (*row[:2], row[2].replace("packed", "shipped"), *row[3:]) for row in rows
    ],
    "whole_grown": list,
}
SHORT_LISTS = {"whole_steady": (6, 6, 5), "whole_restless": (7, 6, 5)}  # rows in each run
ON_EVERY_DATABASE = ("dropped", "cut", "whole_dropped")
duckdb_only = pytest.mark.only("duckdb")


def check(project, today, tables):
    cases = Cases()
    for name, rows in tables.items():
        cases.table(name, COLUMNS, rows)
        timing = {} if name.startswith("whole_") else {"timestamp_column": "at"}
        timing |= {"columns": ["amount"]} if name == "zeroed" else {}
        cases.check(name, name, "table_anomalies", **timing)
    run = cases.run(project, pillars_as_of=f"2024-04-{today:02} 06:00")
    ingest = project.pillars("ingest")
    assert ingest.code == 0, ingest.output
    return run


def accept(project, name):
    [result] = project.view(
        "pillars_stored_results", f"where check_name = '{name}' order by run_at desc limit 1"
    )
    done = project.pillars("accept", result["asset_id"], "--check", name, "--reason", "expected")
    assert done.code == 0, done.output


def record_as_release_0_2(project, name):
    """That release kept a list of entries, and no profiles."""
    record = {"clock": 1712700000, "entries": [{"kind": "period", "subject": "19800", "level": 60}]}
    standing = record | {"symptom": "changed_past", "changes": 1, "recorded_at": 1712700000}
    project.database.query(
        f"update {project.database.schema}_pillars.pillars_stored_results"
        f" set baseline = '{json.dumps({'measured': record, 'standing': standing})}'"
        f" where check_name = '{name}'"
    )


@pytest.fixture(scope="module")
def gates():
    return []


@pytest.fixture(scope="module")
def runs(new_project, gates):
    project = new_project()
    changes = CHANGES | CHANGES_BY_RUN
    if project.database.kind != "duckdb":
        changes = {name: changes[name] for name in ON_EVERY_DATABASE}

    def lists(run):
        sizes = SHORT_LISTS if project.database.kind == "duckdb" else {}
        return {name: orders(10)[: rows[run]] for name, rows in sizes.items()}

    done = {"first": check(project, 10, dict.fromkeys(changes, orders(10)) | lists(0))}
    changed = {name: to(orders(12)) for name, to in changes.items()}
    done["changed"] = check(project, 12, changed | lists(1))
    again = {"whole_dropped": drop(orders(12))}
    if project.database.kind == "duckdb":
        tables = again | {"dropped": drop(orders(13)), "scaled": orders(13)}
        record_as_release_0_2(project, "upgraded")
        done["again"] = check(project, 13, tables | lists(2) | {"upgraded": drop(orders(13))})
        accept(project, "dropped")
        accept(project, "upgraded")
        again["upgraded"] = drop(orders(14))
        again["dropped"] = drop(orders(14), 6)
    accept(project, "whole_dropped")
    done["accepted"] = check(project, 14, again)
    if project.database.kind == "duckdb":
        del again["dropped"]
        check(project, 15, again)
        assert project.pillars("accept", "whole_dropped", "--undo").code == 0
        gates.append(project.pillars("gate", "whole_dropped").code)
        done["undone"] = check(project, 16, again)
        done["restored"] = check(project, 17, {"whole_dropped": orders(12)})
        gates.append(project.pillars("gate", "whole_dropped").code)
    return done


def said(result):
    return [(row["symptom"], row["detail"]) for row in result.failing]


def test_it_works_before_any_history_exists(runs):
    assert {result.status for result in runs["first"].results.values()} == {"pass"}
    assert runs["first"]["whole_dropped"].findings[0]["status"] == "learning"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dropped", "30 settled days now hold 30% fewer rows than when last checked"),
        ("cut", "3 settled days now hold a total amount that is 24% lower than when last checked"),
        pytest.param(
            "scaled", "3 settled days now hold a typical amount of 1,2", marks=duckdb_only
        ),
        pytest.param("multiplied", "30 settled days now hold 10% more rows", marks=duckdb_only),
        pytest.param("fivefold", "30 settled days now hold 5 times as many", marks=duckdb_only),
        pytest.param(
            "zeroed", "3 settled days now hold a total amount that is 100%", marks=duckdb_only
        ),
        pytest.param("nulled", "3 settled days now hold amount null in 100% of", marks=duckdb_only),
    ],
)
def test_a_rebuild_that_changes_every_day_fails(runs, name, words):
    [finding] = runs["changed"][name].failing
    assert finding["detail"].startswith(f"{name} changed its past: {words}")
    assert (finding["symptom"], finding["period_start"]) == ("changed_past", None)


def test_a_changed_past_says_what_moved_and_how_far(runs):
    [finding] = runs["changed"]["dropped"].failing
    assert (finding["subject"], finding["size"]) == ("row_count:down", pytest.approx(0.3))


@duckdb_only
def test_late_rows_and_updates_are_no_change(runs):
    assert said(runs["changed"]["updated"]) == []


@duckdb_only
@pytest.mark.parametrize("name", ["expiring", "whole_grown"])
def test_nor_are_expiry_and_growth(runs, name):
    assert {row["status"] for row in runs["changed"][name].findings} == {"pass"}


def test_with_no_timestamp_runs_are_compared(runs):
    assert said(runs["changed"]["whole_dropped"]) == [
        (
            "changed_past",
            "whole_dropped changed: it now holds 26% fewer rows than when last checked",
        )
    ]


@duckdb_only
def test_a_short_list_may_lose_a_row_only_if_its_length_varies(runs):
    [(_, detail)] = said(runs["again"]["whole_steady"])
    assert "17% fewer rows" in detail
    assert said(runs["again"]["whole_restless"]) == []


@duckdb_only
def test_with_no_timestamp_a_segment_is_missed(runs):
    [(_, detail)] = said(runs["changed"]["whole_segment"])
    assert "status = packed in 0% of rows, against 5% when last checked" in detail


@duckdb_only
@pytest.mark.parametrize("name", ["dropped", "whole_dropped"])
def test_a_rerun_heals_nothing(runs, name):
    assert said(runs["again"][name]) == said(runs["changed"][name]) != []


@duckdb_only
def test_restoring_the_past_ends_it(runs):
    assert said(runs["again"]["scaled"]) == []


def test_an_accepted_past_is_the_new_record(runs):
    assert [row["status"] for row in runs["accepted"]["whole_dropped"].findings] == ["pass"]


@duckdb_only
def test_a_second_change_after_an_acceptance_is_a_new_fault(runs):
    [(symptom, detail)] = said(runs["accepted"]["dropped"])
    assert symptom == "changed_past:2"
    assert "43% fewer rows" in detail


@duckdb_only
def test_a_change_that_an_earlier_release_found_stands_until_it_is_accepted(runs):
    [(symptom, detail)] = said(runs["again"]["upgraded"])
    assert (symptom, "before Pillars was upgraded" in detail) == ("changed_past", True)
    assert said(runs["accepted"]["upgraded"]) == []


@duckdb_only
def test_an_acceptance_that_is_undone_runs_later_brings_the_old_record_back(runs, gates):
    assert said(runs["undone"]["whole_dropped"]) == said(runs["changed"]["whole_dropped"])
    assert (said(runs["restored"]["whole_dropped"]), gates) == ([], [1, 0])
