"""The comparison on DuckDB with no dbt, and the rules that need no database."""

import random
from types import SimpleNamespace

import duckdb
import pytest

from benchmarks.why import trials
from pillars.compare.difference import find_difference
from pillars.compare.matching import compare
from pillars.compare.segments import Breakdown, Fault, Tally, find_segment
from pillars.compare.warehouse import Warehouse
from pillars.compare.wording import percent, unquoted
from pillars.diff.formats import as_markdown
from pillars.diff.results import Diff, ModelDiff
from pillars.history.writers import WRITERS

pytestmark = pytest.mark.long


def difference(before, after):
    connection = duckdb.connect()
    connection.execute(f"create table old as {before}; create table new as {after}")
    writer = WRITERS["duckdb"](SimpleNamespace(cursor=lambda: connection), None)
    warehouse = Warehouse(writer)
    pair = compare(warehouse, warehouse.rows_of("old"), warehouse.rows_of("new"))
    return None if pair.has_same_rows else find_difference(warehouse, pair)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(1, 'a'), (2, 'b')", "(2, 'b'), (1, 'a')"),
        ("(1, 0.3e0), (2, 0e0)", "(1, 0.1e0 + 0.2e0), (2, 0.1e0 + 0.2e0 - 0.3e0)"),
        ("(1, 'nan'::double), (2, 0.3e0)", "(1, 'nan'::double), (2, 0.1e0 + 0.2e0)"),
        ("(-1, 1.5::decimal(4, 1))", "(-1::bigint, 1.5::decimal(9, 3))"),
        ("(1, {'a': 0.3e0, 'b': 'x'})", "(1, {'a': 0.1e0 + 0.2e0, 'b': 'x'})"),
        ("(1, [0.3e0]), (1, [1e0])", "(1, [0.7e0 + 0.2e0 + 0.1e0]), (1, [0.1e0 + 0.2e0])"),
        ("""(1, '{"a": 1.5, "b": [2]}'::json)""", """(1, '{"b":[2],"a":1.5}'::json)"""),
        ("(1, 0.1::real)", "(1, 0.1::double)"),
        ("(1, date '2024-03-01')", "(1, timestamp '2024-03-01')"),
    ],
)
def test_the_same_rows_in_another_order_or_form_are_the_same(before, after):
    assert difference(f"from (values {before})", f"from (values {after})") is None


@pytest.mark.parametrize(
    ("before", "after", "lost", "gained"),
    [
        ("(1, '')", "(1, null::text)", 1, 1),
        ("(1, 0e0)", "(1, null::double)", 1, 1),
        ("(1, 'nan'::double)", "(1, 'inf'::double)", 1, 1),
        ("('ab', 'c')", "('a', 'bc')", 1, 1),
        ("(1, 2)", "(2, 1)", 1, 1),
        ("(1, 1), (1, 1), (2, 2)", "(1, 1), (2, 2), (2, 2)", 1, 1),
        ("(1, 1e0), (1, 4e0)", "(1, 2e0), (1, 3e0)", 2, 2),
        ("(1, 1e-12)", "(1, 2e-12)", 1, 1),
        ("(9007199254740993, 1)", "(9007199254740992::decimal(20, 1), 1)", 1, 1),
        ("(1, {'a': 0.3e0})", "(1, {'a': 0.3001e0})", 1, 1),
        ("(1, {'version': '1.1'})", "(1, {'version': '1.10'})", 1, 1),
        ("""(1, '{"a": 1, "b": 2}'::json)""", """(1, '{"b": 1, "a": 2}'::json)""", 1, 1),
        ("(1, [1]), (2, [2])", "(1, [2]), (2, [1])", 2, 2),
        ("(1, [1, 2])", "(1, [2, 1])", 1, 1),
        ("(1, 1e0), (2, 1e0)", "(1, 1e0), (2, 1e0) limit 0", 2, 0),
    ],
)
def test_a_difference_that_sums_would_hide_is_found(before, after, lost, gained):
    found = difference(f"from (values {before})", f"from (values {after})")
    assert (found.lost, found.gained) == (lost, gained)


def test_a_change_in_the_last_of_very_many_columns_is_found():
    columns = ", ".join(f"n + {place} as c{place}" for place in range(300))
    table = f"select {columns}, %s as last from range(3) as numbers (n)"
    assert difference(table % "n", table % "n * n").changed_columns == ["last"]


def test_rows_lost_by_chance_are_given_no_segment():
    chance, invented = random.Random(1), 0
    for _ in range(200):
        sizes = {str(value): 2000 // (value + 1) ** 2 + 1 for value in range(30)}
        share = chance.choice([0.001, 0.01, 0.3])
        tallies = {
            value: Tally(size, 0, sum(chance.random() < share for _ in range(size)))
            for value, size in sizes.items()
        }
        invented += bool(find_segment([Breakdown("column", tallies)], Fault()))
    assert invented <= 4


def test_injected_faults_are_placed_in_their_segment():
    results = [result for result in trials(tables=3, seed=0) if not result[3]]
    assert len(results) > 24
    wrong = [result for result in results if result[2][:1] != [result[1]] * bool(result[1])]
    assert len(wrong) <= len(results) / 10


def test_a_comment_fits_however_many_models_changed_and_quotes_no_value_from_an_error():
    problem = "The database reported: Conversion Error: Could not convert string 'ann@x.org' to INT"
    models = [ModelDiff(str(n), f"model_{n}", summary=unquoted(problem)) for n in range(3000)]
    comment = as_markdown(Diff(models))
    assert 50_000 < len(comment.encode()) < 65_536
    assert comment.endswith(" more models.")
    assert "Could not convert string ..." in comment
    assert "ann" not in comment


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 0.00001, 0.1536, 0.999, 1, 25]
    assert [percent(share, 2) for share in shares] == [
        *("0%", "under 0.01%", "15%", "over 99%", "100%", "2,500%")
    ]
