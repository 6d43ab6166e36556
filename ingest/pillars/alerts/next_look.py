"""When `pillars alert --recheck` must next read history. Until then the warehouse can sleep.

The time is kept in a file. One that is lost or damaged only means that history is read now.
"""

from datetime import datetime, timedelta
from pathlib import Path

from pillars.dbt.artifacts.values import digest
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History
from pillars.history.variables import RUN_LOG
from pillars.text.clock import now
from pillars.text.durations import seconds_in
from pillars.text.files import replace_file

# The rows that hold now are each valid until a deadline, or for ever.
_NEXT_DEADLINE = """
    {% set sql, history = pillars._view_dialect(), ref("pillars_history") %}
    select min(valid_until) as deadline
    from (
        {% for table in ["asset_states", "incidents"] %}
            select valid_until from ({{ pillars._current_rows(sql, history, table) }}) as held
            {{ "union all" if not loop.last }}
        {% endfor %}
    ) as deadlines"""


class NextLook:
    def __init__(self, options: DbtOptions, routes_file: Path, recheck: str) -> None:
        self._latest = now() + timedelta(seconds=seconds_in(recheck))
        # Another history, or other routes, have another file.
        name = digest(repr((options, options.variables, routes_file.read_bytes())))[:12]
        self._file = options.target_folder / "pillars-watch" / name

    def saved(self) -> datetime | None:
        """The time that an earlier round saved, if that is still to come."""
        try:
            time = datetime.fromisoformat(self._file.read_text(encoding="ascii"))
            return time if now() < time <= self._latest else None
        except (OSError, ValueError, TypeError):
            return None

    def work_out(self, history: History) -> datetime:
        """The next deadline, or the end of `recheck`. A run log may gain a row at any time."""
        if history.variables.get(RUN_LOG):
            return now()
        (row,) = history.rows(history.compiler.render(_NEXT_DEADLINE))
        return min(row["deadline"] or self._latest, self._latest)

    def save(self, time: datetime) -> None:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self._file, time.isoformat().encode())
        except OSError as error:
            raise PillarsError(
                f"--recheck cannot write in {self._file.parent}: {error.strerror}."
            ) from error
