"""An open connection to history, whether that is in the warehouse, a file or another target."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

from pillars.dbt.artifacts.values import Row as Row
from pillars.dbt.models import Compiler, Home, model_names
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import layout
from pillars.history.layout import LOADS, SETUP
from pillars.history.location import Location
from pillars.history.writers.base import Writer
from pillars.text.clock import now

_KEYS_PER_STATEMENT = 2000


@dataclass(frozen=True)
class Setup:
    """Of history that is kept apart: what a project and its profile would say."""

    history_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    target: str | None = None  # of the runs, once one has named it
    fingerprint: str = ""  # of the models and vars that its views were built from


class History:
    def __init__(self, writer: Writer, location: Location, options: DbtOptions) -> None:
        self.writer = writer
        self.location = location
        self.adapter_type = writer.adapter_type
        self.options = options
        self.place = str(options.history_file or location.schema)  # as people know it
        self.is_new = self.was_migrated = False
        self.variables: Mapping[str, Any] = {}  # that the views are read with

    @property
    def project_name(self) -> str:
        if not self.options.is_apart:
            return self.options.project_name
        (stored,) = self.rows(f"select max(project_name) as name from {self.relation(LOADS)}")
        return str(stored["name"] or "")

    @property
    def schema(self) -> str:
        return self.writer.quoted(self.location.database, self.location.schema)

    def relation(self, name: str) -> str:
        """What FROM takes for a history table or a monitoring view. The view need not be built."""
        if name in model_names():
            return f"({self.compiler.model(name)}) as {name}"
        return f"{self.schema}.{self._quoted(name)}"

    @property
    def compiler(self) -> Compiler:
        # A view reads a log with its owner's rights, which the command may not have.
        logs = ("stg_pillars__run_log", "stg_pillars__query_log")
        built = {name: self.relation_of(view) for name in logs if (view := self.built(name))}
        return Compiler(self.home, self.adapter_type, self.variables, self.writer.describe, built)

    @cached_property
    def home(self) -> Home:
        # An incident's id comes from the database's name, and must outlast a file's.
        database = self.setup().history_id if self.options.is_apart else self.location.database
        return Home(database, self.location.schema, self.relation_of)

    def relation_of(self, stored_name: str) -> str:
        """DuckDB names a database after its file, which may be copied under another name."""
        database = "" if self.options.history_file else self.location.database
        return f"{self.writer.quoted(database, self.location.schema)}.{self._quoted(stored_name)}"

    def _quoted(self, name: str) -> str:
        return self.writer.quoted(name.upper() if self.location.has_capitals else name)

    @cached_property
    def tables(self) -> list[str]:
        """The schema's tables and views, as they were when first asked for."""
        return self.writer.tables(self.location)

    def built(self, model: str) -> str | None:
        """Its name in the database, to which a project's `generate_alias_name` may have added."""
        found = [name for name in self.tables if model in name.lower() and "__dbt_" not in name]
        own = [name for name in found if name.lower() == model.join(self.location.affixes).lower()]
        return next(iter(own or (found if len(found) == 1 else ())), None)

    def literal(self, value: object) -> str:
        return self.writer.literal(value)

    def fragment(self, name: str, *arguments: str) -> str:
        """SQL that differs between databases, from macros/dialect/."""
        return self.compiler.render(f"{{{{ pillars._view_dialect().{name} }}}}").format(*arguments)

    def execute(self, sql: str) -> None:
        self.writer.run(sql)

    def rows(self, sql: str) -> list[Row]:
        names, rows = self.writer.run(sql)
        names = [name.lower() for name in names]  # some databases answer in capitals
        return [dict(zip(names, row, strict=True)) for row in rows]

    def append(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Add rows to a history table. A column that a row leaves out is null."""
        if rows:
            types = layout.sql_types(table, self.adapter_type)
            self.writer.append(self.relation(table), types, rows)

    def listed(self, rows: Sequence[Mapping[str, Any]], **kinds: str) -> str:
        """For FROM: these rows. Each column has its kind, such as `since="timestamp"`."""
        selects = self.writer.selects(layout.as_sql_types(kinds, self.adapter_type), rows)
        return f"({' union all '.join(selects)})"

    @cached_property
    def can_delete(self) -> bool:
        return self.writer.can_delete(self.relation(LOADS))

    def delete(self, table: str, key: str, values: Iterable[str], where: str = "true") -> None:
        """The keys are written out, since some databases allow no subquery in a DELETE."""
        listed = sorted(map(self.literal, values))
        for start in range(0, len(listed), _KEYS_PER_STATEMENT):
            keys = ", ".join(listed[start : start + _KEYS_PER_STATEMENT])
            self.execute(f"delete from {self.relation(table)} where {key} in ({keys}) and {where}")

    def exclusively(self) -> AbstractContextManager[None]:
        """One transaction during which no other writer works, where the database has them."""
        return self.writer.exclusively(self.schema)

    def columns_of(self, *names: str) -> dict[str, set[str]]:
        """The columns of those of these tables that exist."""
        found: dict[str, set[str]] = {}
        for table, column in self.writer.columns(self.location, names):
            found.setdefault(table.lower(), set()).add(column.lower())
        return found

    def create_own_table(self, name: str) -> None:
        """One of those that dbt never makes, unless it exists."""
        for statement in layout.changes(name, self.relation(name), set(), self.adapter_type):
            self.execute(statement)

    def prepare_tables(self, may_create: bool = True) -> None:
        """Create the tables that are missing, and add the columns that an older format lacks."""
        found = self.columns_of(*layout.tables(), SETUP)
        self._refuse_other_contents(found)
        if LOADS in found:
            self.refuse_foreign_history()
        elif not may_create:
            raise PillarsError(
                f"There is no history in {self.place}: run `dbt build`, then `pillars ingest`."
            )
        self.writer.require_lasting_storage()
        self.is_new = not found
        attempts = 8
        while changes := list(self._changes(found)):
            try:
                with self.exclusively():
                    for statement in changes:
                        self.execute(statement)
                return
            except PillarsError:
                # dbt or another ingest may be making the same tables: progress earns more tries.
                before, found = found, self.columns_of(*layout.tables(), SETUP)
                attempts -= 1 if found != before else 4
                if attempts <= 0:
                    raise

    def refuse_foreign_history(self, project_name: str | None = None) -> None:
        """That of a later release, or of another project."""
        # With --history-schema, one dbt project may lend its profile to another's history.
        is_lent = self.options.history_schema and not self.options.is_apart
        project_name = project_name or (None if is_lent else self.options.project_name)
        (stored,) = self.rows(f"""
            select max(format_version) as version,
                max(nullif(project_name, {self.literal(project_name or "")})) as other_project
            from {self.relation(LOADS)}""")
        if (stored["version"] or 0) > layout.format_version():
            raise PillarsError(
                f"The history in {self.place} has format {stored['version']}, and this "
                f"release knows formats up to {layout.format_version()}: upgrade dbt-pillars."
            )
        if project_name and stored["other_project"]:
            raise PillarsError(
                f"The history in {self.place} belongs to the project "
                f"'{stored['other_project']}', not '{project_name}': give each project its own "
                "history."
            )

    def stored_setup(self) -> Row:
        rows = self.rows(f"select content from {self.relation(SETUP)} order by written_at desc")
        return dict(json.loads(rows[0]["content"])) if rows else {}

    def setup(self) -> Setup:
        stored = self.stored_setup()
        setup = Setup(**{one.name: stored[one.name] for one in fields(Setup) if one.name in stored})
        if not stored:
            self.write_setup(setup)
        return setup

    def write_setup(self, setup: Setup) -> None:
        content, at = self.literal(json.dumps(asdict(setup))), self.literal(now())
        self.execute(f"insert into {self.relation(SETUP)} values ({content}, {at})")

    def _changes(self, found: dict[str, set[str]]) -> Iterator[str]:
        if not found:
            yield from self.writer.create_schema(self.location)
        if self.options.is_apart and SETUP not in found:  # first, as it marks the schema as such
            yield from layout.changes(SETUP, self.relation(SETUP), set(), self.adapter_type)
        for name in layout.tables():
            existing = found.get(name, set())
            yield from layout.changes(name, self.relation(name), existing, self.adapter_type)

    def _refuse_other_contents(self, found: Mapping[str, set[str]]) -> None:
        if SETUP in found and not self.options.is_apart:
            raise PillarsError(
                f"The history in {self.place} is another target's, kept apart there: pass "
                "--history-target, or give this target's own another schema."
            )
        if SETUP in found or not self.options.is_apart:
            return
        if found:
            raise PillarsError(
                f"{self.place} holds the history of a target's own runs, whose views dbt builds: "
                "choose another place, as with --history-schema."
            )
        if self.options.history_file:
            tables = self.rows("select table_name from information_schema.tables")
            if tables and {"table_name": SETUP} not in tables:
                raise PillarsError(
                    f"{self.place} is a DuckDB database with other tables, and not a history "
                    "file: check the path."
                )
