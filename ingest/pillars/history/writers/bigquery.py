"""BigQuery, whose adapter's handle is Google's client. That retries what meets a rate limit."""

import re
from collections.abc import Callable, Sequence
from concurrent import futures
from importlib import import_module
from typing import Any

from pillars.history.location import Location
from pillars.history.writers.base import Commented, DatabaseError, Writer


class BigQueryWriter(Writer):
    adapter_type = "bigquery"
    unpacked = "unnest(json_query_array({0})) as fields"
    field = "json_value(fields, '$[{0}]')"
    hash = "farm_fingerprint(to_json_string([{0}]))"
    hashed = "cast({0} as string)"
    sum_of_hashes = "sum(cast({0} as numeric))"
    zoned_type = "timestamp"
    in_utc = "datetime({0}, 'UTC')"
    decimal = "cast({0} as bignumeric)"
    comment_looks_like_a_load = True

    def _fetch(self, sql: str) -> tuple[Sequence[Any], list[Any]]:
        job = self.handle.query(sql, job_config=self._job_settings())
        seconds = self.credentials.job_execution_timeout_seconds
        try:
            rows = job.result(timeout=seconds)
        except futures.TimeoutError as error:
            job.cancel()
            raise TimeoutError(
                f"The job was cancelled after {seconds} seconds, the profile's "
                "job_execution_timeout_seconds."
            ) from error
        if job.statement_type not in ("SELECT", None):
            return (), []
        return [(field.name, field) for field in rows.schema], [tuple(row) for row in rows]

    def _job_settings(self) -> Any:
        """Those that dbt takes from the profile. Older adapters have no `reservation`."""
        profile = self.credentials
        settings = {
            "priority": profile.priority and profile.priority.upper(),
            "reservation": getattr(profile, "reservation", None),
            "maximum_bytes_billed": profile.maximum_bytes_billed,
            "job_timeout_ms": 1000 * (profile.job_execution_timeout_seconds or 0),
        }
        given = {name: value for name, value in settings.items() if value}
        return import_module("google.cloud.bigquery").QueryJobConfig(**given)

    def _type_name(self, column: Any) -> str:
        """In lower case, but for a struct's quoted field names, which show in its JSON."""
        dbt_column = import_module("dbt.adapters.bigquery").BigQueryColumn
        name = dbt_column.create_from_field(column[1]).data_type
        return re.sub(r"(`[^`]*`)|\w+", lambda word: word[1] or word[0].lower(), name)

    def columns(self, location: Location, tables: Sequence[str]) -> list[Any]:
        return [
            (table.table_id, field.name)
            for table in self._read(location, {*self.tables(location)} & {*tables})
            for field in table.schema
        ]

    def tables(self, location: Location) -> list[str]:
        """From the API, since each query of INFORMATION_SCHEMA is billed."""
        dataset = f"{location.database}.{location.schema}"
        listed = self._call(lambda: list(self.handle.list_tables(dataset)))
        return [table.table_id for table in listed or ()]

    def comments(self, location: Location, name: str) -> list[Commented]:
        path = location.database, location.schema
        return [
            Commented(*path, table.table_id, table.table_type, table.description)
            for table in self._read(location, {name})
        ]

    def write_comment(self, relation: Commented, comment: str) -> None:
        for table in self._read(Location(relation.database, relation.schema), {relation.name}):
            table.description = comment
            self._call(self.handle.update_table, table, ["description"])

    def has_schema(self, location: Location) -> bool:
        return bool(self._call(self.handle.get_dataset, f"{location.database}.{location.schema}"))

    def _read(self, location: Location, names: set[str]) -> list[Any]:
        paths = (f"{location.database}.{location.schema}.{name}" for name in names)
        return [table for path in paths if (table := self._call(self.handle.get_table, path))]

    @staticmethod
    def _call(request: Callable[..., Any], *arguments: object) -> Any:
        """None if what it asks for does not exist."""
        try:
            return request(*arguments)
        except Exception as error:
            if getattr(error, "code", None) == 404:
                return None
            raise DatabaseError(error) from error
