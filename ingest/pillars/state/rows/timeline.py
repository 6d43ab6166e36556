"""Collects each thing's rows over time, and dates them."""

from datetime import datetime

from pillars.dbt.artifacts.values import Row
from pillars.state.model import ALWAYS, Word


class Timeline:
    def __init__(self) -> None:
        self._rows: dict[object, dict[datetime, Row | None]] = {}

    def add(self, key: object, time: datetime, row: Row | None) -> None:
        """The row holds from just after that time. With None there is no row any more."""
        self._rows.setdefault(key, {})[time] = row

    def rows(self) -> list[Row]:
        dated: list[Row] = []
        for rows in self._rows.values():
            before = None
            for time, row in rows.items():
                if row == before:
                    continue
                if before:
                    dated[-1]["valid_until"] = time
                if row:
                    dated.append(as_stored(row) | {"valid_from": None if time == ALWAYS else time})
                before = row
        return dated


def as_stored(row: Row) -> Row:
    return {
        name: value.value if isinstance(value, Word) else value
        for name, value in row.items()
        if value is not None
    }
