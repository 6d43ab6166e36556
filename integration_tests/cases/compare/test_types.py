"""Every common type is compared by its value on every database, in tables of any width."""

import pytest

from pillars.compare.difference import find_difference
from pillars.compare.matching import compare
from pillars.compare.warehouse import open_warehouse
from pillars.dbt.options import DbtOptions

ZONED = "cast('2024-03-01 %s' as timestamp with time zone)"
# By column: a value, the same one written in another way or type, and another.
VALUES = {
    "whole number": ("cast(-1 as integer)", "cast(-1 as bigint)", "2"),
    "exact": ("cast(1.5 as decimal(9, 1))", "cast(1.5 as decimal(12, 3))", "1.6"),
    "single": ("cast(0.1 as real)", "cast(0.1 as double precision)", "cast(0.2 as real)"),
    "odd": ("cast('NaN' as double precision)",) * 2 + ("cast('Infinity' as double precision)",),
    "zoned": (ZONED % "12:00:00+00:00", ZONED % "13:00:00+01:00", ZONED % "12:00:00+01:00"),
    "day": ("date '2024-03-01'", "timestamp '2024-03-01 00:00:00'", "date '2024-03-02'"),
    "flag": ("true", "true", "false"),
    "blank": ("cast('' as varchar)",) * 2 + ("cast(null as varchar)",),
    "list": ("array[1, 2]", "array[1, 2]", "array[2, 1]"),
    **{f"filler_{n}": (str(n),) * 3 for n in range(110)},
    "last": ("'a'", "'a'", "'b'"),
}


@pytest.fixture(scope="module")
def compared(new_project):
    project = new_project()
    tables = [f"{project.database.schema}.side_{side}" for side in range(3)]
    for side, table in enumerate(tables):
        columns = ", ".join(f'{values[side]} as "{name}"' for name, values in VALUES.items())
        project.database.query(f"create view {table} as select {columns}")
    with open_warehouse(DbtOptions(project.folder, project.folder)) as warehouse:

        def compared_with(other, *without):
            sides = (warehouse.rows_of(tables[n]).without(*without) for n in (0, other))
            return warehouse, compare(warehouse, *sides)

        yield compared_with


def test_the_same_values_in_other_types_are_the_same(compared):
    _, pair = compared(1)
    assert len(pair.sides[0].columns) == len(VALUES)
    assert pair.has_same_rows


def test_each_other_value_is_found(compared):
    warehouse, pair = compared(2, *(name for name in VALUES if "filler" in name))
    assert not pair.has_same_rows
    changed = find_difference(warehouse, pair).changed_columns
    assert changed == [name for name in VALUES if "filler" not in name]
