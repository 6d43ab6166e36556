"""The verdict on one model. It is `same` only with one of these proofs:

- production's code and the pull request's give the same rows: on the tables that this build read,
  from the sources as production would run them, and in an incremental run;
- production's code cannot be run again, but the two tables are equal;
- nothing in or above the model changed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from pillars.compare.difference import find_difference
from pillars.compare.matching import Pair, compare
from pillars.compare.profiles import Fingerprint
from pillars.compare.warehouse import Warehouse
from pillars.compare.wording import listing, unquoted
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.settings import read_diff_settings
from pillars.diff.compiler import CannotRerun, Unproved
from pillars.diff.incremental import find_incremental_change
from pillars.diff.pull_request import PullRequest
from pillars.diff.rerun import Rerunner, Tables, Way
from pillars.diff.results import ModelDiff, sides
from pillars.diff.sentences import Sentences, tell_columns
from pillars.diff.sql import are_alike
from pillars.diff.trial import Trial, run_trial
from pillars.errors import PillarsError
from pillars.history.writers.base import DatabaseError
from pillars.privacy import privacy_of

_DAY = timedelta(days=1)
_SWITCH = re.compile(r"is_incremental|env_var|target\.name")
_MOST_WAYS = 3  # a switch has few; a value that goes into the SQL has as many as there are guesses
_SAME = "no change in the data"
_UNSTABLE = "it differs each time that its SQL is run, which the pull request did not touch"
_DECLARE = "Check that yourself, and declare it."


@dataclass(frozen=True)
class Request:
    select: Sequence[str]
    exclude: Sequence[str]
    exclude_columns: Sequence[str]
    tolerance: float
    show_values: bool


@dataclass(frozen=True)
class Context:
    """What the comparisons of one diff share."""

    warehouse: Warehouse
    change: PullRequest
    rerunner: Rerunner
    models: dict[str, ModelDiff]
    request: Request

    def reason(self, error: PillarsError) -> str:
        """The words of the database or of a macro may quote a row."""
        is_ours = isinstance(error, CannotRerun) and not error.__cause__
        return str(error) if is_ours or self.request.show_values else unquoted(str(error))


class Comparison:
    """Parents are compared first, since each side's SQL is run on that side's parents."""

    def __init__(self, context: Context, model: ModelDiff) -> None:
        self._context, self._model = context, model
        self._warehouse, self._rerunner = context.warehouse, context.rerunner
        self._sides, build = context.change.sides(model.id), context.change.build
        self._table, self._built = (str(side.relation(key)) for side, key in self._sides)
        self._kinds = [side.materialized(key) for side, key in self._sides]
        columns, tolerance = read_diff_settings(build.settings(model.id).get("diff"))
        self._excluded = {name.lower() for name in [*context.request.exclude_columns, *columns]}
        self._tolerance = context.request.tolerance if tolerance is None else tolerance
        self._privacy = [privacy_of(key, side.document) for side, key in self._sides]
        self._privacy *= not context.request.show_values
        self._is_touched = bool(model.edit) or self._rerunner.has_other_inputs(model.id)
        # An incremental model's table may hold rows that an earlier push built.
        is_refreshed = build.config(model.id).get("full_refresh")
        is_refreshed = build.arguments.get("full_refresh") if is_refreshed is None else is_refreshed
        self._is_fresh = build.statuses.get(model.id) == "success" and (
            self._kinds[1] != "incremental" or bool(is_refreshed)
        )

        self._left_out_columns: list[str] = []
        # If the model is the same, either table will do for its children.
        alike = self._built if self._is_fresh else self._table
        self._alike = Tables(alike, alike)

    def run(self) -> Tables:
        """Fills in the model, and returns the tables that its children should be run on."""
        if type_of(self._model.id) == "snapshot":
            return self._of_snapshot()
        stored = self._compare([self._table, self._built])
        if stored.is_same and self._is_fresh and not self._is_touched:
            self._conclude(Trial((), stored))
            return self._alike
        try:
            return self._by_rerun(stored)
        except Unproved as error:
            self._model.leave_open(f"{error}. {_DECLARE}", can_be_intended=True)
            return replace(self._alike, can_rerun=False)
        except (CannotRerun, DatabaseError) as error:
            return replace(self._by_tables(stored, error), can_rerun=False)

    @cached_property
    def _as_in_production(self) -> Way:
        """Where production's settings are not known, any will do if the sides agree under all."""
        ways = self._rerunner.as_in_production(self._model.id)
        forms = [self._rerunner.queries(self._model.id, way) for way in ways if ways[1:]]
        edited = [form for form in forms if not are_alike(*form)]
        if edited[_MOST_WAYS:] or not all(self._run(form).agrees for form in edited):
            settings = [way.under.settings for way in ways]
            names = [n for n in settings[0] if any(s[n] != settings[0][n] for s in settings)]
            raise Unproved(
                f"what it does in production depends on {listing(names)}, which production's "
                "manifest.json and run_results.json do not show"
            )
        return ways[0]

    def _run(self, queries: Sequence[str], stored: Fingerprint | None = None) -> Trial:
        return run_trial(self._warehouse, self._compare, queries, stored)

    def _deciding_trial(self, stored: Fingerprint | None) -> tuple[Trial, bool]:
        """And whether it found a change that shows only when the model is run from the sources."""
        rerunner, node_id = self._rerunner, self._model.id
        if rerunner.needs_sources(node_id):
            return self._run(rerunner.queries(node_id, self._as_in_production), stored), True
        first = self._run(rerunner.queries(node_id, rerunner.as_built), stored)
        may_be_of_this_target = self._model.edit and rerunner.production.guesses(node_id)
        if not self._is_touched or not (first.agrees or may_be_of_this_target):
            return first, False
        try:
            way = self._as_in_production
            if not first.agrees and not self._run(rerunner.queries(node_id, Way(way.under))).agrees:
                return first, False
            queries = rerunner.queries(node_id, way)
            if queries == first.queries or (first.agrees and are_alike(*queries)):
                return first, False
            second = self._run(queries, stored)
        except (CannotRerun, DatabaseError) as error:
            if not first.agrees:
                return first, False
            raise self._unproved("it cannot be run from the sources", error) from error
        has_shown_rows = first.agrees and first.pair.prints[0].rows
        return first if second.agrees and has_shown_rows else second, not second.agrees

    def _by_rerun(self, stored: Pair) -> Tables:
        model = self._model
        trial, needs_sources = self._deciding_trial(stored.prints[0])
        pair = trial.pair
        if trial.is_untouched and not pair.has_same_rows:
            model.settle("unstable", _UNSTABLE)
            return self._alike
        # Where a table is known to hold a query's rows, it is cheaper to read.
        old = self._table if pair.prints[0].equals(stored.prints[0]) else None
        new = self._built if pair.prints[1].equals(stored.prints[1]) and self._is_fresh else None
        old_batches, new_batches = (self._rerunner.batching(*side) for side in self._sides)
        if pair.is_same and old_batches != new_batches and not new:
            raise CannotRerun("its batches changed, and only dbt can run them")
        has_kept_rows = stored.prints[0].rows > pair.prints[0].rows
        if self._kinds[0] == "incremental" != self._kinds[1] and has_kept_rows:
            raise CannotRerun("it was incremental, and has kept rows that a rebuild will not give")
        if pair.is_same and self._has_incremental_change():
            return self._alike

        if self._is_fresh:  # a query's types are not yet those that a table or a contract gives
            pair = replace(pair, columns=replace(pair.columns, retyped=stored.columns.retyped))
        tables = zip(pair.sides, (old, new), strict=True)
        cheapest = [replace(side, relation=table or side.relation) for side, table in tables]
        if not old:
            self._note_what_production_holds(stored.prints[0], pair.prints[0])
        self._conclude(replace(trial, pair=replace(pair, sides=cheapest)))
        model.needs_full_refresh = model.is_change and self._kinds == ["incremental"] * 2
        if pair.is_same and has_kept_rows and not pair.prints[0].rows and not trial.is_untouched:
            model.leave_open("this target gives it no rows. Build it on a window that has some.")
        # What the user leaves out of this model may still matter to its children.
        is_lenient = self._left_out_columns or self._tolerance
        if trial.is_untouched or (pair.is_same and not is_lenient):
            return self._alike
        if is_lenient or needs_sources or pair.columns.dropped or trial.restless:
            return Tables(None, None, needs_sources=needs_sources)
        return Tables(old, new)

    def _has_incremental_change(self) -> bool:
        model, change = self._model, self._context.change
        if self._kinds[1] != "incremental" or not model.edit:
            return False
        try:
            way = Way(self._as_in_production.under, self._rerunner.needs_sources(model.id))
            trial = find_incremental_change(
                self._warehouse, change, self._rerunner, self._compare, model.id, way
            )
        except (CannotRerun, DatabaseError) as error:
            raise self._unproved("its incremental runs cannot be tried", error) from error
        if trial:
            self._conclude(trial)
            model.summary = (
                f"a full build is the same, but an incremental run writes: {model.summary}"
            )
        return bool(trial)

    def _by_tables(self, stored: Pair, error: PillarsError) -> Tables:
        """With no query for production's code, only the two tables can tell."""
        model, context, rerunner = self._model, self._context, self._rerunner
        (production, old_id), (build, _) = self._sides
        variables = map(rerunner.production.variables, production.inlined(old_id))
        is_edited = model.edit and not context.change.only_reformats(model.id)
        is_in_doubt = context.change.edits_start or any(found.doubtful for found in variables)
        if not (is_edited or is_in_doubt or rerunner.has_other_inputs(model.id)):
            model.settle("same", _SAME)
            model.rows = sides(*(side.rows for side in stored.prints))
            if not stored.is_same:
                self._note_what_production_holds(*stored.prints)
            return self._alike

        self._conclude(Trial((), stored))
        can_drift = self._kinds[0] == "incremental" or self._may_have_drifted(model.id)
        parents = filter(None, map(context.models.get, build.inputs(model.id)))
        is_caused = stored.columns or any(parent.is_change for parent in parents)
        has_hidden_part = any(_SWITCH.search(side.jinja(key)) for side, key in self._sides)
        reason = f"Production's code cannot be run again: {context.reason(error).rstrip('.')}."
        if stored.is_same and not self._is_fresh:
            model.leave_open(
                "its table may be left from an earlier build. Run `dbt build --full-refresh "
                f"--select {model.name}` just before the diff."
            )
        elif stored.is_same and is_edited and has_hidden_part:
            problem = f"the tables are equal, but this build ran only part of its code. {reason}"
            model.leave_open(f"{problem} {_DECLARE}", can_be_intended=True)
        elif not stored.is_same and can_drift and not is_caused:
            model.details.insert(0, f"against production's table: {model.summary}")
            model.leave_open(
                "it differs from production's table, perhaps only because its inputs did. "
                f"{reason} Build that code now in another target, and give that as --state.",
                can_be_intended=True,
            )
        elif not stored.is_same and can_drift:
            model.details.append(
                "part of this may come from inputs that changed between the builds"
            )
        model.needs_full_refresh = model.is_change and self._kinds == ["incremental"] * 2
        return (
            self._alike
            if stored.is_same
            else Tables(None if can_drift else self._table, self._built)
        )

    def _may_have_drifted(self, node_id: str) -> bool:
        """Whether its inputs may hold other rows than when production built it."""
        build, models = self._context.change.build, self._context.models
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
            self._conclude(self._deciding_trial(None)[0])
        except CannotRerun as error:
            model.leave_open(f"{self._context.reason(error)}. {_DECLARE}", can_be_intended=True)
        if model.status == "same":
            return Tables(self._table, self._table, can_rerun=False)
        return Tables(None, self._built, can_rerun=False)

    def _unproved(self, what: str, error: PillarsError) -> Unproved:
        if isinstance(error, Unproved):
            return Unproved(str(error))
        return Unproved(f"{what}: {self._context.reason(error).rstrip('.')}")

    def _conclude(self, trial: Trial) -> None:
        model, pair = self._model, trial.pair
        model.rows = sides(*(side.rows for side in pair.prints))
        of_columns = tell_columns(model, pair.columns)
        if not pair.has_same_rows:
            after = pair.sides[1]
            names = {name.lower(): name for name in after.names}
            declared = [key for side, node in self._sides[::-1] for key in side.keys(node)]
            keys = [tuple(names.get(name, name) for name in key) for key in declared]
            time = after.time_column(self._context.change.build.timestamp_columns(model.id))
            difference = find_difference(self._warehouse, pair, keys, time)
            model.settle("changed", Sentences(difference, self._privacy).tell(model, of_columns))
        elif of_columns:
            model.settle("changed", "; ".join([*of_columns, "no other change in the data"]))
        else:
            model.settle("same", _SAME)

        if self._left_out_columns:
            model.left_out.append(f"{listing(self._left_out_columns)}, as you asked")
        if self._tolerance:
            model.left_out.append(f"differences in numbers of up to {self._tolerance * 100:g}%")
        if trial.has_ties:
            model.left_out.append("the order of rows that tie in row_number(), which is chance")
        elif pair.has_same_rows and not (self._tolerance or pair.prints[0].equals(pair.prints[1])):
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

    def _compare(self, relations: Sequence[str], without: Sequence[str] = ()) -> Pair:
        old, new = map(self._warehouse.rows_of, relations)
        names = dict.fromkeys([*old.names, *new.names])
        self._left_out_columns = [name for name in names if name.lower() in self._excluded]
        old, new = (side.without(*self._left_out_columns, *without) for side in (old, new))
        return compare(self._warehouse, old, new, self._tolerance)

    def _note_what_production_holds(self, stored: Fingerprint, now: Fingerprint) -> None:
        left_out, today = self._model.left_out, self._context.change.build.started_at
        later = {n: at for n, at in now.starts.items() if at > stored.starts.get(n, at)}
        stamps = [
            n for n, at in later.items() if today and abs(today.replace(tzinfo=None) - at) < _DAY
        ]
        windows = [n for n, at in later.items() if n not in stamps and at - stored.starts[n] > _DAY]
        if windows and now.rows < stored.rows:
            name, is_marked = windows[0], any(p.is_marked(windows[0]) for p in self._privacy)
            day = "a certain day" if is_marked else f"{later[name]:%Y-%m-%d}"
            left_out.append(
                f"rows with {name} before {day}, which neither code gives in this build"
            )
        elif stored.rows != now.rows or not stamps:
            rows = f" ({stored.rows:,} rows then, {now.rows:,} now)" * (stored.rows != now.rows)
            left_out.append(f"how its inputs differ from those of production's build{rows}")
        if stamps:
            left_out.append(f"{listing(stamps)}, which every build sets anew")
