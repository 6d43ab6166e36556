"""The verdict on one model. It is `same` only with one of these proofs:

- production's code, run now in the way of this build, gives this build's table;
- production's code and the pull request's, run now in one statement, give the same rows;
- the two tables are equal, or nothing in or above the model changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from pillars.compare.columns import ColumnChanges, pair_columns
from pillars.compare.difference import find_difference
from pillars.compare.matching import are_same
from pillars.compare.profiles import Fingerprint, differing_columns, fingerprints
from pillars.compare.warehouse import Rows, Warehouse
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.settings import column_names, read_diff_settings, share_in
from pillars.diff.compiler import CannotRerun, started_at
from pillars.diff.pull_request import PullRequest
from pillars.diff.rerun import Queries, Rerunner, Versions
from pillars.diff.results import ModelDiff
from pillars.diff.sql import tokens
from pillars.history.writers.base import DatabaseError


@dataclass(frozen=True)
class Leniency:
    """What the user does not count as a change."""

    columns: Sequence[str]
    tolerance: float

    @classmethod
    def of(cls, columns: str | Sequence[str], tolerance: object) -> "Leniency":
        names = column_names([columns] if isinstance(columns, str) else columns)
        return cls(names, share_in(tolerance))


@dataclass(frozen=True)
class _Pair:
    sides: tuple[Rows, Rows]
    prints: tuple[Fingerprint, Fingerprint]
    columns: ColumnChanges
    has_same_rows: bool

    @property
    def is_same(self) -> bool:
        return self.has_same_rows and not self.columns


class Comparison:
    """Parents are compared first, since each side's SQL is run on that side's parents."""

    def __init__(
        self,
        warehouse: Warehouse,
        change: PullRequest,
        rerunner: Rerunner,
        model: ModelDiff,
        leniency: Leniency,
    ) -> None:
        self._warehouse, self._change, self._rerunner = warehouse, change, rerunner
        self._model, self._old_id = model, change.old_ids[model.id]
        production, build = change.production, change.build
        self._table, self._built = (
            str(production.relation(self._old_id)),
            str(build.relation(model.id)),
        )
        columns, tolerance = read_diff_settings(build.settings(model.id).get("diff"))
        self._excluded = {name.lower() for name in [*leniency.columns, *columns]}
        self._tolerance = leniency.tolerance if tolerance is None else tolerance
        self._is_touched = bool(model.edit) or rerunner.has_other_inputs(model.id)
        # An incremental model's table may hold rows that an earlier push built.
        is_refreshed = build.config(model.id).get("full_refresh")
        is_refreshed = build.arguments.get("full_refresh") if is_refreshed is None else is_refreshed
        self._is_fresh = build.statuses.get(model.id) == "success" and (
            build.materialized(model.id) != "incremental" or bool(is_refreshed)
        )

    def run(self) -> Versions:
        """Fills in the model, and returns the rows that its children should be run on."""
        if type_of(self._model.id) == "snapshot":
            return self._of_snapshot()
        stored = self._pair(self._table, self._built)
        if stored.is_same and self._is_fresh and not self._is_touched:
            self._conclude(stored)
            return Versions(self._built, self._built)
        try:
            return self._by_rerun(self._rerunner.queries(self._model.id), stored)
        except (CannotRerun, DatabaseError) as error:
            return self._by_tables(stored, error)

    def _by_rerun(self, queries: Queries, stored: _Pair) -> Versions:
        model, left_out = self._model, self._model.left_out
        left_out.incremental_part = queries.incremental_part_changed
        may_use_table = self._is_fresh and queries.is_as_built
        pair = self._pair(queries.old, self._built) if may_use_table else None
        if is_rebuilt := not (pair and pair.is_same):
            pair = self._pair(queries.old, queries.new)
            if pair.is_same and not queries.is_batched_alike:
                raise CannotRerun("its batches changed, and only dbt can run them")
        assert pair
        kinds = (
            self._change.production.materialized(self._old_id),
            self._change.build.materialized(model.id),
        )
        if kinds[0] == "incremental" != kinds[1] and stored.prints[0].rows > pair.prints[0].rows:
            raise CannotRerun("it was incremental, and has kept rows that a rebuild will not give")
        if self._is_fresh:  # a query's types are not yet those that a table or a contract gives
            pair = replace(pair, columns=replace(pair.columns, retyped=stored.columns.retyped))
        is_current, is_built = (pair.prints[n].equals(stored.prints[n]) for n in (0, 1))
        is_built = may_use_table and is_built

        is_identical = tokens(queries.old) == tokens(queries.new)
        if is_identical and not pair.has_same_rows:
            model.status = "unstable"
            return Versions(self._built, self._built)
        restless = [] if is_current else self._restless_columns(queries, pair, is_rebuilt)
        if restless and not pair.has_same_rows:
            steady = self._pair(queries.old, queries.new, restless)
            if not steady.is_same:
                pair = steady
            elif self._pair(queries.old, queries.old).has_same_rows:
                restless = []  # they follow the clock, and the pull request changed how
            else:
                model.problem = (
                    f"{restless[0]} differs each time that production's SQL is run, and the rest "
                    f"is equal. Leave it out with `--exclude-columns {restless[0]}`."
                )
                return Versions(self._built, self._built)
        left_out.build_stamps = restless
        if not is_current:
            self._note_what_production_holds(stored.prints[0], pair.prints[0])
        if pair.is_same and stored.prints[0].rows and not pair.prints[1].rows and not is_identical:
            model.problem = "this target gives it no rows. Build it on a window that has some."

        # Where a table is known to hold a query's rows, it is cheaper to read.
        old = self._table if is_current else queries.old
        new = self._built if is_built else queries.new
        before, after = pair.sides
        self._conclude(
            replace(pair, sides=(replace(before, relation=old), replace(after, relation=new)))
        )
        # What the user leaves out of this model may still matter to its children.
        is_lenient = left_out.excluded or (self._tolerance and left_out.rounding)
        if is_identical or (pair.is_same and not is_lenient):
            rows = self._built if may_use_table else new
            return Versions(rows, rows)
        if is_lenient or replace(pair.columns, added=[]):
            return Versions(queries.old, new)
        if pair.has_same_rows:
            shared = ", ".join(self._warehouse.quoted(column.name) for column in after.columns)
            old = f"(select {shared} from {new} as widened)"
        return Versions(old, new)

    def _by_tables(self, stored: _Pair, reason: Exception) -> Versions:
        """With no query for production's code, only the two tables can tell."""
        model, build = self._model, self._change.build
        parts = self._change.production.inlined(self._old_id)
        has_doubts = any(self._rerunner.variables.of(key).doubtful for key in parts)
        if not self._is_touched and not has_doubts and not self._change.edits_start:
            model.status = "same"
            model.rows_before, model.rows_after = (side.rows for side in stored.prints)
            model.left_out.inputs = (
                None if stored.is_same else (model.rows_before, model.rows_after)
            )
            rows = self._built if self._is_fresh or stored.is_same else self._table
            return Versions(rows, rows)
        can_drift = any(type_of(key) == "source" for key in build.lineage(model.id))
        above = filter(None, map(self._rerunner.versions.get, build.inputs(model.id)))
        is_caused = stored.columns or any(versions.has_changed for versions in above)
        if stored.is_same and not self._is_fresh:
            model.problem = (
                "its table may be left from an earlier build. Run `dbt build --full-refresh "
                f"--select {model.name}` just before the diff."
            )
        elif not stored.is_same and can_drift and not is_caused:
            model.problem = (
                "it differs from production's table, perhaps only because its inputs have changed. "
                "Compare just after a build of production, or declare the change. "
                "Production's code cannot be run again:"
            )
            self._add_reason(reason)
        model.may_hold_drift = can_drift and not model.problem
        self._conclude(stored)
        return Versions(
            self._built if stored.is_same else None if can_drift else self._table, self._built
        )

    def _of_snapshot(self) -> Versions:
        """By the rows that it would record now. Only production's table has a past."""
        self._model.left_out.snapshot_past = True
        try:
            queries = self._rerunner.queries(self._model.id)
        except CannotRerun as error:
            self._model.problem = "declare the change if it is meant. It cannot be run here:"
            self._add_reason(error)
            return Versions(None, self._built)
        self._conclude(pair := self._pair(queries.old, queries.new))
        return Versions(self._table, self._table) if pair.is_same else Versions(None, self._built)

    def _add_reason(self, error: Exception) -> None:
        if isinstance(error, CannotRerun) and not error.__cause__:
            self._model.problem = f"{self._model.problem} {error}."
        else:
            self._model.error = str(error)

    def _conclude(self, pair: _Pair) -> None:
        model, warehouse = self._model, self._warehouse
        model.columns = pair.columns
        model.rows_before, model.rows_after = (side.rows for side in pair.prints)
        model.left_out.rounding = pair.has_same_rows and not pair.prints[0].equals(pair.prints[1])
        model.left_out.tolerance = self._tolerance
        if not pair.has_same_rows:
            build, after = self._change.build, pair.sides[1]
            names = {column.name.lower(): column.name for column in after.columns}
            declared = [*build.keys(model.id), *self._change.production.keys(self._old_id)]
            keys = [tuple(names.get(name, name) for name in key) for key in declared]
            model.time_column = after.time_column(build.timestamp_columns(model.id))
            model.difference = find_difference(
                warehouse, pair.sides, pair.prints, keys, model.time_column
            )
        elif pair.is_same and (unreadable := pair.columns.unreadable):
            model.problem = (
                f"{unreadable[0]} has a type that cannot be compared, and the rest is equal. "
                f"Leave it out with `--exclude-columns {unreadable[0]}`."
            )
        model.status = "unknown" if model.problem else "same" if pair.is_same else "changed"

    def _pair(self, old: str, new: str, without: Sequence[str] = ()) -> _Pair:
        warehouse = self._warehouse
        sides = [warehouse.rows_of(relation) for relation in (old, new)]
        excluded = [
            c.name for side in sides for c in side.columns if c.name.lower() in self._excluded
        ]
        self._model.left_out.excluded = list(dict.fromkeys(excluded))
        sides = [side.without(*excluded, *without) for side in sides]
        before, after, columns = pair_columns(warehouse, sides[0], sides[1], self._tolerance)
        prints = fingerprints(warehouse, before, after)
        return _Pair((before, after), prints, columns, are_same(warehouse, before, after, *prints))

    def _restless_columns(self, queries: Queries, pair: _Pair, may_hold_clock: bool) -> list[str]:
        """Those in which two runs of production's code differ, by the clock or by chance."""
        again = queries.old
        runs = (self._change.build, self._change.production)
        for ours, theirs in (
            [run.metadata.get("invocation_id") for run in runs],
            map(started_at, runs),
        ):
            again = again.replace(str(ours), str(theirs))
        if again == queries.old and not may_hold_clock:
            return []
        first = pair.sides[0]
        return differing_columns(self._warehouse, first, replace(first, relation=again))

    def _note_what_production_holds(self, stored: Fingerprint, now: Fingerprint) -> None:
        left_out = self._model.left_out
        for name, first in now.starts.items() if now.rows < stored.rows else ():
            if name in stored.starts and first - stored.starts[name] > timedelta(days=1):
                left_out.window = name, first
                return
        if stored.rows != now.rows or not left_out.build_stamps:
            left_out.inputs = stored.rows, now.rows
