"""Databricks' driver, replaced by one that has a local Spark evaluate the statements.

The real dbt-databricks runs on top of it. Spark has neither Delta nor Unity Catalog, so what needs
those is translated. It refuses what Databricks may refuse, such as any of Spark's settings.
"""

import json
import os
import re
import sys
from datetime import date, datetime, timezone
from pathlib import Path

VARIABLE = "PILLARS_TEST_DATABRICKS"  # asks the process that calls are forked from to `install`
NO_NEW_SCHEMAS = "PILLARS_TEST_NO_NEW_SCHEMAS"
LOG = "statements.jsonl"
_COMMENT = re.compile(r"\A(\s*(/\*.*?\*/|--[^\n]*\n))*\s*", re.DOTALL)
_REFUSED = {
    r"set\s+spark\.": "[CONFIG_NOT_AVAILABLE] This configuration is not available.",
    r"alter table \S+ (alter|change) column|comment on column": (
        "Before runtime 16.1, a view's column cannot be altered."
    ),
}


def statements(project):
    """Those sent from this project's folder."""
    return [json.loads(line) for line in (project.folder / LOG).read_text().splitlines()]


def install():
    import databricks.sql
    from dbt.adapters.databricks.spog import probe

    databricks.sql.connect = _Connection
    probe.probe_host = lambda host: probe.HostMetadata(host_type=None)
    sys.addaudithook(_only_loopback)


def _only_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host != "127.0.0.1":
        raise PermissionError(f"The tests reach no other machine, such as {host}.")


class _Connection:
    def __init__(self, server_hostname, **_):
        from pyhive import hive

        host, port = server_hostname.split(":")
        self.spark = hive.connect(host, int(port), username="pillars")
        self.close = self.spark.close

    def cursor(self):
        return _Cursor(self)

    def get_session_id_hex(self):
        return "session"


class _Cursor:
    query_id = "query"

    def __init__(self, connection):
        self.connection = connection
        self._spark = connection.spark.cursor()
        self.close = self._spark.close

    def execute(self, sql, parameters=None):
        from databricks.sql.exc import ServerOperationError
        from pyhive.exc import OperationalError

        assert not parameters
        sql = _COMMENT.sub("", sql)
        with Path(LOG).open("a") as log:
            log.write(f"{json.dumps(sql)}\n")
        refused = dict(_REFUSED)
        if NO_NEW_SCHEMAS in os.environ:
            refused["create schema"] = "PERMISSION_DENIED: User does not have CREATE SCHEMA."
        for pattern, message in refused.items():
            if re.match(pattern, sql, re.IGNORECASE):
                raise ServerOperationError(message)
        try:
            self.description, self._rows = self._answer(sql)
        except OperationalError as error:
            raise ServerOperationError(error.args[0].status.errorMessage) from None
        return self

    def fetchall(self):
        return self._rows

    def fetchmany(self, size):
        return self._rows[:size]

    def _answer(self, sql):
        asked = re.match(r"(?s)SELECT.*`information_schema`\.`(\w+)`", sql)
        if asked and asked[1] == "tables":
            return self._tables(re.search(r"table_schema = '(\w+)'", sql)[1])
        if asked and asked[1] == "row_filters":
            return [("filter_name", "string")], []
        for statement in _for_spark(sql):
            answer = self._run(statement)
        return answer

    def _run(self, sql):
        self._spark.execute(sql)
        described = self._spark.description or []
        columns = [(name, kind.removesuffix("_TYPE").lower()) for name, kind, *_ in described]
        rows = self._spark.fetchall() if columns else []
        return columns, [tuple(map(_value, row, columns)) for row in rows]

    def _tables(self, schema):
        """What dbt-databricks asks of Unity Catalog."""
        names = ["table_name", "table_type", "file_format", "table_owner", "databricks_table_type"]
        rows = []
        if self._run(f"show schemas like '{schema}'")[1]:
            views = {row[1] for row in self._run(f"show views in {schema}")[1]}
            for _, name, _ in self._run(f"show tables in {schema}")[1]:
                facts = ("view", None, "me", None), ("table", "delta", "me", "managed")
                rows.append((name, *facts[name not in views]))
        return [(name, "string") for name in names], rows


def _value(cell, column):
    """The worse case: the driver may give a zone to a TIMESTAMP_NTZ, as it does to a TIMESTAMP."""
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=timezone.utc)
    return date.fromisoformat(cell) if cell and column[1] == "date" else cell


def _for_spark(sql):
    from pillars.dbt.package import dialect

    def found(pattern):
        return re.fullmatch(pattern, sql, re.IGNORECASE | re.DOTALL)

    if table := found(r"create or replace table (\S+)(.*?)using delta(.*)"):
        name, before, after = table.groups()
        return [f"drop table if exists {name}", f"create table {name}{before}using parquet{after}"]
    if found(r"create table if not exists .*"):
        return [f"{sql} {dialect('spark')['table_format']}"]
    if view := found(r"comment on view (\S+) is (.*)"):
        return [f"alter view {view[1]} set tblproperties ('comment' = {view[2]})"]
    if deleted := found(r"delete from (\S+)`\s+where (.*)"):
        table, kept = f"{deleted[1]}`", f"{deleted[1]}_kept`"
        rows = f"select * from {table} where ({deleted[2]}) is not true"
        return [
            f"create table {kept} using parquet as {rows}",
            f"insert overwrite {table} select * from {kept}",
            f"drop table {kept}",
        ]
    return [sql]
