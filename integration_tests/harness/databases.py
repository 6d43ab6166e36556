"""One empty place to work in, on each database, with the same few operations.

Every dbt target has a session time zone far from UTC, so that any dependence on it fails a test.
"""

import json
import os
import uuid
from contextlib import closing
from datetime import date

import duckdb
import psycopg2
import trino


class Database:
    kind: str
    schema = "main"
    rows_per_insert = 5000
    quote = '"'
    table_format = ""

    def profile(self):
        """The dbt output that reaches this database."""
        raise NotImplementedError

    def connect(self):
        raise NotImplementedError

    def query(self, *statements):
        """Run the statements on one connection, and return the last one's rows as dicts."""
        rows = []
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
                names = [self._name(column[0]) for column in cursor.description or ()]
                fetched = cursor.fetchall() if names else []
                rows = [dict(zip(names, row, strict=True)) for row in fetched]
        return rows

    @staticmethod
    def _name(listed):
        return listed

    def quoted(self, name):
        return f"{self.quote}{name}{self.quote}"

    def create_table(self, name, columns, rows=()):
        self.query(*self.table_statements(name, columns, rows))

    def insert(self, name, columns, rows):
        self.query(*self._inserts(name, columns, rows))

    def table_statements(self, name, columns, rows):
        """Make or replace a table. `columns` maps names to types, and `rows` holds tuples."""
        table = f"{self.schema}.{self.quoted(name)}"
        cascade = " cascade" if self.kind in ("duckdb", "postgres") else ""
        definitions = ", ".join(
            f"{self.quoted(column)} {self._type(to)}" for column, to in columns.items()
        )
        return [
            f"drop table if exists {table}{cascade}",
            f"create table {table} ({definitions}) {self.table_format}",
            *self._inserts(name, columns, rows),
        ]

    def _inserts(self, name, columns, rows):
        types, rows = [self._type(to) for to in columns.values()], list(rows)
        return [
            f"insert into {self.schema}.{self.quoted(name)} "
            + self._select(rows[start : start + self.rows_per_insert], types)
            for start in range(0, len(rows), self.rows_per_insert)
        ]

    @staticmethod
    def _select(rows, types):
        return "values " + ", ".join(f"({', '.join(map(_literal, row, types))})" for row in rows)

    @staticmethod
    def _type(name):
        return {
            "timestamp": "timestamp(6)",
            "timestamptz": "timestamp(6) with time zone",
            "double": "double precision",
            "text": "varchar",
        }.get(name, name)


def _literal(value, sql_type):
    if value is None:
        return "null"
    if type(value) is int and sql_type in ("integer", "bigint"):
        return str(value)
    if isinstance(value, date) and sql_type == "timestamp(6)":
        return f"timestamp '{value}'"
    quoted = str(value).replace("'", "''")
    return f"cast('{quoted}' as {sql_type})"


def _as_json(rows):
    return json.dumps([[None if value is None else str(value) for value in row] for row in rows])


class DuckDB(Database):
    kind = "duckdb"

    def __init__(self, folder):
        self.path = folder / "warehouse.duckdb"

    def profile(self):
        return {"type": "duckdb", "path": str(self.path), "settings": {"TimeZone": "Asia/Tokyo"}}

    def connect(self):
        return duckdb.connect(self.path)

    @staticmethod
    def _select(rows, types):
        """DuckDB reads JSON ten times as fast as a long VALUES."""
        casts = ", ".join(f"cast(fields[{n}] as {to})" for n, to in enumerate(types, start=1))
        encoded = _literal(_as_json(rows), "json")
        return f"select {casts} from unnest(cast({encoded} as varchar[][])) as t (fields)"

    @staticmethod
    def _type(name):
        return "timestamptz" if name == "timestamptz" else Database._type(name)


class Postgres(Database):
    kind = "postgres"

    def __init__(self, cluster):
        self.cluster = cluster
        self.name = "postgres"
        name = f"warehouse_{uuid.uuid4().hex[:8]}"
        self.query(f"create database {name}")
        self.name = name
        self.query(f"create schema {self.schema}")

    def profile(self):
        return {
            "type": "postgres",
            "host": "127.0.0.1",
            "port": self.cluster.port,
            "user": "pillars",
            "password": "",
            "dbname": self.name,
            "schema": self.schema,
        }

    def connect(self):
        connection = psycopg2.connect(
            host="127.0.0.1", port=self.cluster.port, user="pillars", dbname=self.name
        )
        connection.autocommit = True
        return connection


class Trino(Database):
    kind = "trino"

    def __init__(self, port):
        self.port = port
        self.schema = f"main_{uuid.uuid4().hex[:8]}"
        self.query(f"create schema {self.schema}")

    def profile(self):
        return {
            "type": "trino",
            "host": "127.0.0.1",
            "port": self.port,
            "user": "pillars",
            "database": "lake",
            "schema": self.schema,
            "timezone": "Asia/Kolkata",
        }

    def connect(self):
        return trino.dbapi.connect(
            host="127.0.0.1", port=self.port, user="pillars", catalog="lake", timezone="UTC"
        )

    @staticmethod
    def _select(rows, types):
        """Trino takes a minute to plan a long VALUES, and no time to read the same rows as JSON."""
        casts = ", ".join(f"cast(fields[{n}] as {to})" for n, to in enumerate(types, start=1))
        encoded = f"json_parse({_literal(_as_json(rows), 'varchar')})"
        return f"select {casts} from unnest(cast({encoded} as array(array(varchar)))) as t (fields)"


class Spark(Database):
    """On a server of spark_server.py."""

    kind = "spark"
    rows_per_insert = 100_000
    quote = "`"
    table_format = "using parquet"

    def __init__(self, port):
        self.port = port
        self.schema = f"main_{uuid.uuid4().hex[:8]}"
        self.query(f"create schema {self.schema}")

    def profile(self):
        place = {"host": "127.0.0.1", "port": self.port, "schema": self.schema}
        return {"type": "spark", "method": "thrift", "user": "pillars", "poll_interval": 0, **place}

    def connect(self):
        from pyhive import hive  # only `make test-spark` installs it

        return hive.connect("127.0.0.1", self.port, username="pillars")

    @staticmethod
    def _select(rows, types):
        casts = ", ".join(f"cast(fields[{n}] as {to})" for n, to in enumerate(types))
        encoded = f"cast(X'{_as_json(rows).encode().hex()}' as string)"
        return (
            f"select {casts} from explode(from_json({encoded}, 'array<array<string>>')) t (fields)"
        )

    @staticmethod
    def _type(name):
        names = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp", "text": "string"}
        return names.get(name, name)


class Databricks(Spark):
    """The real adapter, on the driver of fake_databricks.py."""

    kind = "databricks"

    def profile(self):
        place = {"host": f"127.0.0.1:{self.port}", "http_path": "/sql/1.0/warehouses/local"}
        names = {"catalog": "spark_catalog", "schema": self.schema}
        return {"type": "databricks", "token": "unused", **place, **names}


class BigQuery(Database):
    """The real adapter, on a server of googlesql_server.py or bqemulator_server.py."""

    kind = "bigquery"
    quote = "`"

    def __init__(self, port):
        # With a token of its own, and told not to, the client looks for no credentials.
        os.environ.update(NO_GCE_CHECK="true", OTEL_SDK_DISABLED="true")
        self.endpoint = f"http://127.0.0.1:{port}"
        self.schema = f"main_{uuid.uuid4().hex[:8]}"
        self.query(f"create schema `pillars`.`{self.schema}`")

    def profile(self):
        place = {"project": "pillars", "schema": self.schema, "api_endpoint": self.endpoint}
        way = {"method": "oauth-secrets", "token": "unused", "job_retries": 0}
        return {"type": "bigquery", **way, **place}

    def connect(self):
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import bigquery  # only `make test-bigquery` installs it

        options = {"api_endpoint": self.endpoint}
        return bigquery.Client("pillars", AnonymousCredentials(), client_options=options)

    def query(self, *statements):
        with self.connect() as client:
            return [list(map(dict, client.query(sql).result())) for sql in statements][-1]

    @staticmethod
    def _select(rows, types):
        casts = (f"cast(json_value(fields, '$[{n}]') as {to})" for n, to in enumerate(types))
        texts = _as_json(rows).replace("\\", "\\\\").replace("'", "\\'")
        return f"select {', '.join(casts)} from unnest(json_query_array('{texts}')) as fields"

    @staticmethod
    def _type(name):
        names = {"timestamp": "datetime", "timestamptz": "timestamp", "text": "string"}
        names |= {"integer": "int64", "bigint": "int64", "double": "float64", "boolean": "bool"}
        return "numeric" if name.startswith("decimal") else names.get(name, name)


class Snowflake(Database):
    """The real adapter, on a server of fakesnow_server.py."""

    kind = "snowflake"

    def __init__(self, port):
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        self.schema = f"main_{uuid.uuid4().hex[:8]}"
        self.settings = {
            **dict.fromkeys(["account", "user", "password", "database"], "pillars"),
            **{"host": "127.0.0.1", "port": port, "protocol": "http", "schema": self.schema},
            "platform_detection_timeout_seconds": 0.0,
        }

    def profile(self):
        return {"type": "snowflake", **self.settings}

    def connect(self):
        import snowflake.connector  # only `make test-snowflake` installs it

        return snowflake.connector.connect(**self.settings)

    @staticmethod
    def _name(listed):
        return listed.lower()

    def quoted(self, name):
        return super().quoted(name.upper() if name.islower() else name)

    @staticmethod
    def _select(rows, types):
        casts = ", ".join(f"cast(value[{n}]::varchar as {to})" for n, to in enumerate(types))
        encoded = _literal(_as_json(rows).replace("\\", "\\\\"), "varchar")
        return f"select {casts} from table(flatten(input => parse_json({encoded})))"

    @staticmethod
    def _type(name):
        return {"timestamp": "timestamp_ntz", "timestamptz": "timestamp_tz"}.get(name, name)
