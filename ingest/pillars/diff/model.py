"""The verdict on one model. It is `same` only with one of these proofs:

- production's code and the pull request's give the same rows, in each run of `proof.py`;
- production's code cannot be run again, but the two tables are equal;
- nothing in or above the model changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pillars.compare.difference import find_difference
from pillars.compare.matching import Pair
from pillars.compare.profiles import Fingerprint
from pillars.compare.wording import listing, unquoted
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.settings import read_diff_settings
from pillars.diff.compiler import CannotRerun
from pillars.diff.production import SWITCH
from pillars.diff.proof import Proof, Unproved
from pillars.diff.rerun import Rerunner, Tables
from pillars.diff.results import ModelDiff, sides
from pillars.diff.sentences import Sentences, tell_columns
from pillars.diff.trial import Comparer, Trial
from pillars.errors import PillarsError
from pillars.history.writers.base import DatabaseError
from pillars.privacy import privacy_of

_DAY = timedelta(days=1)
_SAME = "no change in the data"
_UNSTABLE = "it differs each time that its SQL is run, which the pull request did not touch"
_DECLARE = "Check that yourself, and declare it."
_ONLY_LATER = "a full build is the same, but an incremental run writes"


@dataclass(frozen=True)
class Request:
    select: Sequence[str]
    exclude: Sequence[str]
    exclude_columns: Sequence[str]
    tolerance: float
    show_values: bool

    def reason(self, error: BaseException) -> str:
        """With its causes. The words of the database or of a macro may quote a row."""
        if isinstance(error, Unproved):
            return f"{error}: {self.reason(error.__cause__)}" if error.__cause__ else str(error)
        is_ours = isinstance(error, CannotRerun) and not error.__cause__
        return str(error) if is_ours or self.show_values else unquoted(str(error))


class Comparison:
    """Parents are compared first, since each side's SQL is run on that side's parents."""

    def __init__(
        self, rerunner: Rerunner, request: Request, models: dict[str, ModelDiff], node_id: str
    ) -> None:
        self._rerunner, self._request, self._change = rerunner, request, rerunner.change
        self._models, self._model = models, models[node_id]
        self._sides, build = self._change.sides(node_id), self._change.build
        self._table, self._built = (str(side.relation(key)) for side, key in self._sides)
        self._kinds = [side.materialized(key) for side, key in self._sides]
        self._privacy = [privacy_of(key, side.document) for side, key in self._sides]
        self._privacy *= not request.show_values
        columns, tolerance = read_diff_settings(build.settings(node_id).get("diff"))
        excluded = {name.lower() for name in [*request.exclude_columns, *columns]}
        tolerance = request.tolerance if tolerance is None else tolerance
        self._comparer = Comparer(rerunner.warehouse, excluded, tolerance)
        self._proof = Proof(rerunner, self._comparer, node_id, bool(self._model.edit))
        self._is_fresh = build.is_fresh(node_id)
        # If the model is the same, either table will do for its children.
        either = self._built if self._is_fresh else self._table
        self._alike = Tables(either, either)

    def run(self) -> Tables:
        """Fills in the model, and returns the tables that its children should be run on."""
        model = self._model
        if type_of(model.id) == "snapshot":
            return self._of_snapshot()
        stored = self._comparer.pair([self._table, self._built])
        self._comparer.stored = stored.prints[0]
        is_touched = model.edit or self._rerunner.has_other_inputs(model.id)
        if stored.is_same and self._is_fresh and not is_touched:
            self._conclude(Trial(stored))
            return self._alike
        try:
            return self._by_rerun(stored)
        except Unproved as error:
            self._leave_to_the_user(error)
            return replace(self._alike, can_rerun=False)
        except (CannotRerun, DatabaseError) as error:
            return replace(self._by_tables(stored, error), can_rerun=False)

    def _by_rerun(self, stored: Pair) -> Tables:
        model, trial = self._model, self._proof.of_full_build()
        pair, has_kept_rows = trial.pair, stored.prints[0].rows > trial.pair.prints[0].rows
        if trial.is_untouched and not pair.has_same_rows:
            model.settle("unstable", _UNSTABLE)
            return self._alike
        # Where a table is known to hold a query's rows, it is cheaper to read.
        old = self._table if pair.prints[0].equals(stored.prints[0]) else None
        new = self._built if pair.prints[1].equals(stored.prints[1]) and self._is_fresh else None
        old_batches, new_batches = (self._rerunner.batching(*side) for side in self._sides)
        if pair.is_same and old_batches != new_batches and not new:
            raise CannotRerun("its batches changed, and only dbt can run them")
        if self._kinds[0] == "incremental" != self._kinds[1] and has_kept_rows:
            raise CannotRerun("it was incremental, and has kept rows that a rebuild will not give")
        if pair.is_same and (later := self._proof.of_incremental_run()):
            self._conclude(later)
            model.summary, model.needs_full_refresh = f"{_ONLY_LATER}: {model.summary}", False
            return self._alike

        if self._is_fresh:  # a query's types are not yet those that a table or a contract gives
            pair = replace(pair, columns=replace(pair.columns, retyped=stored.columns.retyped))
        tables = zip(pair.sides, (old, new), strict=True)
        cheapest = [replace(side, relation=table or side.relation) for side, table in tables]
        if not old:
            self._note_what_production_holds(stored.prints[0], pair.prints[0])
        self._conclude(replace(trial, pair=replace(pair, sides=cheapest)))
        if pair.is_same and has_kept_rows and not pair.prints[0].rows and not trial.is_untouched:
            model.leave_open("this target gives it no rows. Build it on a window that has some.")
        # What the user leaves out of this model may still matter to its children.
        is_lenient = self._comparer.left_out or self._comparer.tolerance
        if trial.is_untouched or (pair.is_same and not is_lenient):
            return self._alike
        if is_lenient or self._proof.needs_sources or pair.columns.dropped or trial.restless:
            return Tables(None, None, needs_sources=self._proof.needs_sources)
        return Tables(old, new)

    def _by_tables(self, stored: Pair, error: PillarsError) -> Tables:
        """With no query for production's code, only the two tables can tell."""
        model, change, rerunner = self._model, self._change, self._rerunner
        parts = change.production.inlined(change.old_ids[model.id])
        is_edited = model.edit and not change.only_reformats(model.id)
        is_in_doubt = any(rerunner.production.variables(key).doubtful for key in parts)
        if not (
            is_edited or is_in_doubt or change.edits_start or rerunner.has_other_inputs(model.id)
        ):
            model.settle("same", _SAME)
            model.rows = sides(*(side.rows for side in stored.prints))
            if not stored.is_same:
                self._note_what_production_holds(*stored.prints)
            return self._alike

        self._conclude(Trial(stored))
        code = " ".join(side.jinja(key) for side, key in self._sides)
        if stored.is_same and not self._is_fresh:
            step = f"Run `dbt build --full-refresh --select {model.name}` just before the diff."
            model.leave_open(f"its table may be left from an earlier build. {step}")
        elif stored.is_same and is_edited and ("is_incremental" in code or SWITCH.search(code)):
            self._leave_to_the_user(error, "this build ran only a part of its code, and ")
        if stored.is_same:
            return self._alike
        if self._kinds[0] != "incremental" and not self._may_have_drifted(model.id):
            return Tables(self._table, self._built)
        parents = filter(None, map(self._models.get, change.build.inputs(model.id)))
        if stored.columns or any(parent.is_change for parent in parents):
            model.details.append(
                "part of this may come from inputs that changed since production ran"
            )
        else:
            model.details.insert(0, f"against production's table: {model.summary}")
            model.leave_open(
                "it differs from production's table, perhaps only because its inputs did. "
                f"Production's code cannot be run here: {self._request.reason(error)}. "
                "Build that code now in another target, and give its artifacts as --state.",
                can_be_intended=True,
            )
        return Tables(None, self._built)

    def _may_have_drifted(self, node_id: str) -> bool:
        """Whether its inputs may hold other rows than when production built it."""
        build, models = self._change.build, self._models
        return any(
            type_of(key) == "source"
            or (key in models and (models[key].left_out or models[key].status != "same"))
            or (build.materialized(key) == "view" and self._may_have_drifted(key))
            for key in build.inputs(node_id)
        )

    def _of_snapshot(self) -> Tables:
        """By the rows that it would record now. Only production's table has a past."""
        model = self._model
        model.left_out.append("the past that the snapshot has recorded in production")
        try:
            self._conclude(self._proof.of_full_build())
        except (CannotRerun, Unproved) as error:
            self._leave_to_the_user(error)
        if model.status == "same":
            return Tables(self._table, self._table, can_rerun=False)
        return Tables(None, self._built, can_rerun=False)

    def _leave_to_the_user(self, error: PillarsError, opening: str = "") -> None:
        problem = f"{opening}{self._request.reason(error)}. {_DECLARE}"
        self._model.leave_open(problem, can_be_intended=True)

    def _conclude(self, trial: Trial) -> None:
        model, pair = self._model, trial.pair
        model.rows = sides(*(side.rows for side in pair.prints))
        of_columns = tell_columns(model, pair.columns)
        if not pair.has_same_rows:
            after = pair.sides[1]
            names = {name.lower(): name for name in after.names}
            declared = [key for side, node in self._sides[::-1] for key in side.keys(node)]
            keys = [tuple(names.get(name, name) for name in key) for key in declared]
            time = after.time_column(self._change.build.timestamp_columns(model.id))
            difference = find_difference(self._comparer.warehouse, pair, keys, time)
            model.settle("changed", Sentences(difference, self._privacy).tell(model, of_columns))
        elif of_columns:
            model.settle("changed", "; ".join([*of_columns, "no other change in the data"]))
        else:
            model.settle("same", _SAME)
        keeps_rows = self._kinds[1] == "incremental" and self._kinds[0] != "view"
        model.needs_full_refresh = model.is_change and keeps_rows

        excluded, tolerance = self._comparer.left_out, self._comparer.tolerance
        if excluded:
            model.left_out.append(f"{listing(excluded)}, as you asked")
        if tolerance:
            model.left_out.append(f"differences in numbers of up to {tolerance * 100:g}%")
        if trial.has_ties:
            model.left_out.append("the order of rows that tie in row_number(), which is chance")
        elif pair.has_same_rows and not (tolerance or pair.prints[0].equals(pair.prints[1])):
            model.left_out.append("floating-point rounding, or the order of JSON keys")
        for columns, reason in (
            (trial.restless, "production's SQL gives other values each time"),
            (pair.columns.unreadable, "its type cannot be compared"),
        ):
            if columns and pair.is_same:
                step = f"Leave that out with `--exclude-columns {','.join(columns)}`."
                model.leave_open(f"all is equal but {listing(columns)}: {reason}. {step}", True)
            elif columns:
                model.left_out.append(f"{listing(columns)}, since {reason}")

    def _note_what_production_holds(self, stored: Fingerprint, now: Fingerprint) -> None:
        left_out, today = self._model.left_out, self._change.build.started_at or datetime.min
        later = {name: at for name, at in now.starts.items() if at > stored.starts.get(name, at)}
        stamps = [name for name, at in later.items() if abs(today - at) < _DAY]
        windows = [n for n, at in later.items() if n not in stamps and at - stored.starts[n] > _DAY]
        if windows and now.rows < stored.rows:
            name, is_marked = windows[0], any(p.is_marked(windows[0]) for p in self._privacy)
            day = "a certain day" if is_marked else f"{later[name]:%Y-%m-%d}"
            left_out.append(f"rows with {name} before {day}, which neither code gives here")
        elif stored.rows != now.rows or not stamps:
            rows = f" ({stored.rows:,} rows then, {now.rows:,} now)" * (stored.rows != now.rows)
            left_out.append(f"how its inputs differ from those of production's build{rows}")
        if stamps:
            left_out.append(f"{listing(stamps)}, which every build sets anew")
