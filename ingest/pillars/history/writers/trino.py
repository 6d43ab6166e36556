"""Trino over Iceberg: one commit a statement, which may lose a race."""

import random
import re
import time

from pillars.dbt.package import call_macro
from pillars.errors import PillarsError
from pillars.history.location import Location
from pillars.history.writers.base import Answer, DatabaseError, Rows, Writer

_ATTEMPTS = 10
_UNFIT = re.compile(
    r"createView is not supported|does not support creating (view|table|schema)s"
    r"|Incorrect timestamp precision|Unsupported Hive type"
)


class TrinoWriter(Writer):
    adapter_type = "trino"
    unpacked = "unnest(cast(json_parse({0}) as array(array(varchar)))) as encoded (fields)"
    field = "fields[{1}]"
    hash = "from_big_endian_64(xxhash64(to_utf8(array_join(array[{0}], chr(31), chr(0)))))"
    hashed = "cast({0} as varchar)"
    sum_of_hashes = "sum(cast({0} as decimal(38, 0)))"
    in_utc = "cast({0} at time zone 'UTC' as timestamp(6))"
    listed_name = "{0}"  # under `lower`, Trino would list every schema of the catalog
    comments_query = """
        select tables.table_catalog, tables.table_schema, tables.table_name,
            if(tables.table_type = 'VIEW', 'view', 'table') as kind, comments.comment
        from {catalog}information_schema.tables as tables
        join system.metadata.table_comments as comments on comments.table_name = tables.table_name
        where tables.table_schema in {schema}
            and comments.catalog_name in {database} and comments.schema_name in {schema}"""

    def run(self, sql: str) -> Answer:
        for attempt in range(1, _ATTEMPTS):
            try:
                return super().run(sql)
            except DatabaseError as error:
                if _UNFIT.search(str(error)):
                    raise PillarsError(_way_out()) from error
                if not _lost_a_race(error.__cause__):
                    raise
                time.sleep(random.uniform(0.1, 0.5 * attempt))
        return super().run(sql)

    def _catalog(self, location: Location) -> str:
        return f"{self.quoted(location.database)}."


def unfit_catalog(results: Rows) -> str | None:
    """What to do, if the package's own models failed for that reason. dbt cannot catch an error."""
    own = (row for row in results if row["node_id"].startswith("model.pillars."))
    return _way_out() if any(_UNFIT.search(row.get("message") or "") for row in own) else None


def _way_out() -> str:
    return str(call_macro("history/rules.sql", "_unfit_catalog"))


def _lost_a_race(error: BaseException | None) -> bool:
    """Only when the commit surely did not happen: to repeat one that did would double its rows."""
    failure = str(getattr(error, "failure_info", ""))
    lost = "CommitFailedException" in failure or "conflicting" in failure
    return lost and "CommitStateUnknownException" not in failure
