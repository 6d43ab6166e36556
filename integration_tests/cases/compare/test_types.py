"""Every common type is compared by its value on every database, in tables of any width."""

import pytest

from pillars.compare.columns import pair_columns
from pillars.compare.difference import find_difference
from pillars.compare.matching import are_same
from pillars.compare.profiles import fingerprints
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

        def compare(other):
            *sides, _ = pair_columns(warehouse, *map(warehouse.rows_of, (tables[0], tables[other])))
            return warehouse, sides, fingerprints(warehouse, *sides)

        yield compare


def test_the_same_values_in_other_types_are_the_same(compared):
    warehouse, sides, prints = compared(1)
    assert len(sides[0].columns) == len(VALUES)
    assert are_same(warehouse, *sides, *prints)


def test_each_other_value_is_found(compared):
    warehouse, sides, prints = compared(2)
    sides = [side.without(*(name for name in VALUES if "filler" in name)) for side in sides]
    assert not are_same(warehouse, *sides, *prints)
    changed = find_difference(warehouse, sides, prints).changed_columns
    assert changed == [name for name in VALUES if "filler" not in name]
