"""The runs in which production's code and the pull request's must agree for a model to be the same.

1. On the tables that this build read, which shows most changes cheaply.
2. From the sources, as production would run it, since those tables may be behind or cut short.
3. In an incremental run, on a table that holds the earlier half of the model's rows.
"""

import re
from dataclasses import replace
from functools import cached_property

from pillars.compare.matching import unmatched
from pillars.compare.wording import listing
from pillars.diff.compiler import CannotRerun
from pillars.diff.rerun import THIS, Rerunner, Way
from pillars.diff.sql import are_alike, variation
from pillars.diff.trial import Comparer, Trial
from pillars.errors import PillarsError
from pillars.history.writers.base import DatabaseError

_MOST_WAYS = 3  # a switch has few; a value that goes into the SQL has as many as there are guesses
_OF_INCREMENTAL_RUNS = {"unique_key", "incremental_strategy", "incremental_predicates", "lookback"}
_OF_INCREMENTAL_RUNS |= {"predicates", "merge_update_columns", "merge_exclude_columns"}


class Unproved(PillarsError):
    """The model has an edit that no run here can try, so equal tables prove nothing."""


class Proof:
    def __init__(
        self, rerunner: Rerunner, comparer: Comparer, node_id: str, is_edited: bool
    ) -> None:
        self._rerunner, self._comparer, self._id = rerunner, comparer, node_id
        self._is_edited = is_edited
        self.needs_sources = rerunner.needs_sources(node_id)  # to show its change

    def of_full_build(self) -> Trial:
        rerunner, node_id, run = self._rerunner, self._id, self._comparer.trial
        if self.needs_sources:
            return run(rerunner.queries(node_id, self._as_in_production))
        first = run(as_built := rerunner.queries(node_id, rerunner.as_built))
        if first.is_untouched and not self._is_edited and not rerunner.has_other_inputs(node_id):
            return first
        # A difference stands, unless the edit may be to what only this target runs.
        if not first.agrees and not (self._is_edited and rerunner.production.guesses(node_id)):
            return first
        try:
            way = self._as_in_production
            if not first.agrees and not run(rerunner.queries(node_id, Way(way.under))).agrees:
                return first
            queries = rerunner.queries(node_id, way)
            if queries == as_built or (first.agrees and are_alike(*queries)):
                return first
            second = run(queries)
        except (CannotRerun, DatabaseError, Unproved) as error:
            if not first.agrees:
                return first
            raise Unproved("it cannot be run as production would") from error
        self.needs_sources = not second.agrees
        return first if first.agrees and second.agrees and first.pair.prints[0].rows else second

    def of_incremental_run(self) -> Trial | None:
        """The trial that shows a change, if an edited model's incremental runs have one."""
        change = self._rerunner.change
        config = change.build.config(self._id)
        if not self._is_edited or config.get("materialized") != "incremental":
            return None
        was_incremental = change.production.materialized(change.old_ids[self._id]) == "incremental"
        names = sorted(change.changed_config(self._id) & _OF_INCREMENTAL_RUNS)
        if was_incremental and names:
            raise Unproved(f"only production's runs can show what its new {listing(names)} does")
        if (strategy := config.get("incremental_strategy")) == "microbatch":
            return None  # its batches are those of a full build
        replaces = strategy == "insert_overwrite" or (
            config.get("unique_key") and strategy != "append"
        )
        try:
            return self._on_earlier_half(was_incremental, bool(replaces))
        except (CannotRerun, DatabaseError) as error:
            raise Unproved("its incremental runs cannot be tried") from error

    def _on_earlier_half(self, was_incremental: bool, replaces_rows: bool) -> Trial | None:
        warehouse, under = self._comparer.warehouse, self._as_in_production.under
        full, (old, new) = (
            self._rerunner.queries(self._id, Way(one, self.needs_sources))
            for one in (under, replace(under, is_incremental=True))
        )
        filters = variation(full[0], old), variation(full[1], new)
        if was_incremental and (are_alike(old, new) or not any(filters)):
            return None

        # The rows are ordered by the column that the filter looks at.
        rows, words = warehouse.rows_of(full[1]), " ".join(filters[0] + filters[1]).lower()
        named = re.findall(r"max \( (?:\w+ \. )?\W?(\w+)", words) + re.findall(r"\w+", words)
        orders = (c.sql for word in named for c in rows.columns if c.name.lower() == word)
        place = (
            f"percent_rank() over (order by {next(orders, rows.columns[0].sql)}) as pillars_place"
        )
        columns = ", ".join(map(warehouse.dialect.quoted, rows.names))
        ranked = f"select {columns} from (select compared.*, {place} from {rows.sql}) as ranked"
        half = 0.5 if THIS in old + new else 2  # a filter by the clock expects the whole table
        if not was_incremental:  # then the run has to bring all the rest
            old = f"({ranked} where pillars_place >= {half})"
        old, new = (q.replace(THIS, f"({ranked} where pillars_place < {half})") for q in (old, new))

        trial = self._comparer.trial([old, new])
        if trial.agrees and not trial.pair.prints[0].rows and filters[0] != filters[1]:
            raise Unproved("its incremental runs were edited, and find no rows here to show how")
        if trial.agrees:
            return None
        # It does no harm to replace more rows, if they are as a full build has them.
        if replaces_rows and not trial.pair.columns and not unmatched(warehouse, trial.pair)[0]:
            written = self._comparer.pair([full[1], new], trial.restless)
            return trial if unmatched(warehouse, written)[1] else None
        return trial

    @cached_property
    def _as_in_production(self) -> Way:
        """Where production's settings are not known, any will do if the sides agree under all."""
        ways = self._rerunner.as_in_production(self._id)
        forms = [self._rerunner.queries(self._id, way) for way in ways if ways[1:]]
        edited = [form for form in forms if not are_alike(*form)]
        if edited[_MOST_WAYS:] or not all(self._comparer.trial(form).agrees for form in edited):
            settings = [way.under.settings for way in ways]
            names = [n for n in settings[0] if any(s[n] != settings[0][n] for s in settings)]
            raise Unproved(
                f"it depends on {listing(names)}, whose value production's artifacts do not show"
            )
        return ways[0]
