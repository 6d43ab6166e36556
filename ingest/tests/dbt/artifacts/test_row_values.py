"""An error message is stored and sent, so it must not quote a table's values."""

import duckdb
import pytest

from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.secrets import Scrubber

# Every part of every value holds `zq` or 4711.
VALUES = ["zq1", "zq1 zq2", 'zq1\'s "zq2" zq3', "zq1\nzq2", "Zq1 zq2, zq3: zq4"]
ON_DUCKDB = [
    *(
        f"cast(v as {kind})"
        for kind in ["int", "double", "decimal(9,2)", "date", "timestamp", "time", "bool"]
    ),
    *(f"cast(v as {kind})" for kind in ["uuid", "json", "int[]", "interval", "enum('a')"]),
    "strptime(v, '%Y-%m-%d')",
    "cast(json_object('a', v) as int)",
    "cast(json_object('a', v) as int[])",
    "'{}'::json ->> ('$' || v)",
    "date_part(v, date '2024-01-01')",
    "n::smallint * n::smallint",
    "to_years(n * 100000)",
    "cast(n as tinyint)",
    "cast(n + 0.5 as decimal(2, 1))",
]
ELSEWHERE = [
    'Constraint Error: Duplicate key "name: {}" violates primary key constraint.',
    'Constraint Error: Violates foreign key constraint because key "ssn: {}" does not exist in t',
    'Violates foreign key constraint because key "ssn: {}" is still referenced by a foreign key',
    "Binder Error: JSON path error near '{}'",
    "Not implemented Error: Unknown TimeZone '{}'!",
    "Invalid Input Error: missing ): zq1 (zq2",
    # Postgres
    'time zone "{}" not recognized',
    'unit "{}" not recognized for type date',
    'syntax error at or near "zq1" of jsonpath input',
    'syntax error in tsquery: "{}"',
    "DETAIL:  Key (ssn)=(4711) is not present in table",
    "DETAIL:  Partition key of the failing row contains (a) = (zq1).",
    "date field value out of range: 4711-13-01",
    'invalid input syntax for type integer: "{}"',
    'value "{}" is out of range for type integer',
    'date/time field value out of range: "{}"',
    'invalid input value for enum mood: "{}"',
    'malformed array literal: "{}"',
    'invalid value "{}" for "YYYY"',
    'DETAIL:  Token "{}" is invalid.\nCONTEXT:  JSON data, line 1: zq5',
    # Trino
    "TrinoUserError(type=USER_ERROR, message=\"Cannot cast '{}' to INT\", query_id=1)",
    "Cannot cast VARCHAR '{}' to DECIMAL(9, 2). Value is not a number.",
    'TrinoUserError(type=USER_ERROR, message="Value cannot be cast to date: zq1", query_id=1)',
    'Invalid format: "{}" is malformed at "zq5"',
    "Invalid JSON path: '{}'",
    "Time zone not supported: zq1",
    "Key not present in map: zq1",
    "Duplicate map keys (zq1) are not allowed",
    "integer multiplication overflow: 4711 * 4711",
    # Snowflake
    "Unknown timezone: '{}'",
    "Invalid regular expression: '{}'",
    "Invalid extraction path '{}'",
    "100038 (22018): Numeric value '{}' is not recognized",
    "Timestamp '{}' is not recognized",
    "String '{}' is too long and would be truncated",
    "Can't parse '{}' as date with format 'YYYY'",
    'Duplicate row detected during DML action\nRow Values: [4711, "zq1"]',
    # BigQuery
    "Bad int64 value: zq1 zq2",
    "Invalid NUMERIC value: zq1",
    "Invalid date: '{}'",
    'Failed to parse input string "{}"',
    "Invalid time zone: zq1",
    "Cannot parse regular expression: missing ): zq1(",
    # Spark
    "Unknown time-zone ID: zq1",
    "java.util.regex.PatternSyntaxException: Unclosed group near index 4\nzq1(",
    '[CAST_INVALID_INPUT] The value \'{}\' of the type "STRING" cannot be cast to "INT"',
    "Text '{}' could not be parsed at index 0",
    'java.lang.NumberFormatException: For input string: "{}"',
    # Python
    "ValueError: invalid literal for int() with base 10: '{}'",
    "ValueError: could not convert string to float: '{}'",
    "ValueError: time data '{}' does not match format '%Y'",
]


def assert_masked(cause):
    message = f"Database Error in model orders (models/orders.sql)\n  {cause}\n  compiled code at x"
    message = message.replace("\n", "\n  ")  # as dbt indents it
    stored = Scrubber().message(message)
    assert "*****" in stored and "zq" not in stored.lower() and "4711" not in stored, stored
    assert cause[:4] in stored and stored.endswith("compiled code at x")
    assert classify(stored) == classify(message)


@pytest.mark.parametrize("expression", ON_DUCKDB)
def test_what_duckdb_could_not_take_is_masked(expression):
    with duckdb.connect() as database:
        for value in VALUES:
            database.execute("create or replace table t as select ? as v, 4711 as n", [value])
            with pytest.raises(duckdb.Error) as raised:
                database.execute(f"select {expression} from t").fetchall()
            assert_masked(str(raised.value))


@pytest.mark.parametrize("form", ELSEWHERE)
def test_so_it_is_in_the_words_of_other_databases(form):
    for value in VALUES:
        assert_masked(form.format(value))


@pytest.mark.parametrize(
    ("value", "shown"),
    [("Ann Lee", "*****"), ("12", "*****"), ("", ""), ("n/a", "n/a"), ("-", "-")],
)
def test_the_column_the_type_and_a_placeholder_stay(value, shown):
    form = "Could not convert string '{}' to INT32 when casting from source column zip"
    assert Scrubber().message(form.format(value)) == form.format(shown)
