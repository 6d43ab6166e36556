"""The statements that writers send to services that no test can reach."""

import re
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import duckdb
import pytest

from pillars.history.location import Location
from pillars.history.writers import WRITERS
from pillars.history.writers.base import DatabaseError

HISTORY = Location("SHOP", "MAIN_PILLARS")


class Driver:
    """A connection and its cursor. `answer` gives the rows of a statement."""

    description = (("column", "string"),)

    def __init__(self, answer):
        self.answer, self.sent = answer, []

    def cursor(self):
        return self

    def execute(self, sql):
        self.sent.append(" ".join(sql.split()))
        self.rows = self.answer(sql)
        return self

    def fetchall(self):
        return self.rows


def writer_on(adapter, answer=lambda sql: []):
    driver = Driver(answer)
    return WRITERS[adapter](driver, SimpleNamespace()), driver.sent


def test_snowflake_is_asked_for_names_as_it_stores_them():
    writer, sent = writer_on("snowflake")
    writer.tables(HISTORY)
    writer.columns(HISTORY, ["pillars_stored_loads"])
    writer.has_schema(HISTORY)
    writer.comments(HISTORY, "orders")
    for sql in sent:
        assert re.search(r" (table_schema|schema_name) in \('MAIN_PILLARS'\)", sql)
        assert "lower(" not in sql
    writer.tables(Location("shop", "marts"))
    assert sent[-1].endswith("table_schema in ('MARTS', 'marts')")


def test_snowflake_gets_the_comment_statement_of_each_kind_of_table():
    listing = duckdb.connect().execute("""
        create table listed as
        select 'SHOP' as table_catalog, 'MARTS' as table_schema, null as comment, * from (values
            ('PLAIN', 'BASE TABLE', 'NO', 'NO'), ('SEEN', 'VIEW', 'NO', 'NO'),
            ('LAKE', 'BASE TABLE', 'NO', 'YES'), ('LIVE', 'BASE TABLE', 'YES', 'NO')
        ) as kinds (table_name, table_type, is_dynamic, is_iceberg)""")

    def answer(sql):
        query = sql.replace("shop.information_schema.tables", "listed")
        return listing.execute(query).fetchall() if query != sql else []

    writer, sent = writer_on("snowflake", answer)
    for name in ("plain", "seen", "lake", "live"):
        [relation] = writer.comments(Location("shop", "marts"), name)
        writer.write_comment(relation, "it's")
    assert [sql.replace('"SHOP"."MARTS".', "").lower() for sql in sent[1:]] == [
        """comment on table "plain" is 'it''s'""",
        """comment on view "seen" is 'it''s'""",
        """alter iceberg table "lake" set comment = 'it''s'""",
        """comment on dynamic table "live" is 'it''s'""",
    ]


@pytest.mark.parametrize("adapter", ["snowflake", "trino", "spark", "databricks"])
def test_a_schema_is_created_only_if_it_is_missing(adapter):
    def nothing(sql):
        if sql.startswith("show"):
            raise RuntimeError("[SCHEMA_NOT_FOUND] The schema cannot be found.")
        return []

    empty_schema, _ = writer_on(adapter, lambda sql: [] if sql.startswith("show") else [(1,)])
    assert empty_schema.create_schema(HISTORY) == []
    [statement] = writer_on(adapter, nothing)[0].create_schema(HISTORY)
    assert statement.startswith("create schema if not exists")


def test_databricks_answers_in_utc_whether_or_not_its_driver_adds_a_zone():
    noon = datetime(2024, 3, 1, 12)
    in_tokyo = noon.replace(tzinfo=timezone.utc).astimezone(timezone(timedelta(hours=9)))
    writer, _ = writer_on("databricks", lambda sql: [(noon,), (in_tokyo,)])
    assert writer.run("select run_at")[1] == [[noon], [noon]]


def test_an_error_without_words_is_named():
    assert str(DatabaseError(TimeoutError())) == "The database reported: TimeoutError"
