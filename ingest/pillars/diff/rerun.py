"""Production's code and the pull request's, as two queries over the same inputs.

Production's table differs from this build's by whatever the sources did in between, and by how
each was built. These two queries differ only by the pull request.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from pillars.compare.warehouse import Warehouse
from pillars.compare.wording import listing
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.values import Row, digest
from pillars.dbt.options import DbtOptions
from pillars.diff import sql
from pillars.diff.builds import Build
from pillars.diff.compiler import CannotRerun, Circumstances, Compiled, Compiler
from pillars.diff.production import ProductionRun
from pillars.diff.pull_request import PullRequest
from pillars.history.writers.base import DatabaseError

THIS = "pillars_this"  # what an incremental run's query calls the model's own table
_LONGEST_QUERY = 200_000
_LEAVES_ROWS_ALONE = re.compile(
    r"(grant|revoke|analyze|vacuum|optimize|comment|cluster|begin|commit"
    r"|(create|drop)\s+(unique\s+)?index|alter\s+table.*\b(constraint|primary\s+key|owner))\b",
    re.IGNORECASE | re.DOTALL,
)
_HOLDS_ITS_QUERY = {"table", "view", "incremental", "materialized_view", "dynamic_table"}
_OF_SNAPSHOTS = {"strategy", "unique_key", "check_cols", "updated_at", "hard_deletes"}
_OF_SNAPSHOTS |= {"invalidate_hard_deletes", "dbt_valid_to_current", "snapshot_meta_column_names"}


@dataclass(frozen=True)
class Tables:
    """Where a compared model's rows are, without the pull request and with it. None is nowhere."""

    old: str | None
    new: str | None
    can_rerun: bool = True
    needs_sources: bool = False  # whether its change shows only when it is run from the sources

    @property
    def are_alike(self) -> bool:
        return bool(self.old) and self.old == self.new


@dataclass(frozen=True)
class Way:
    """How both sides are run."""

    under: Circumstances
    from_sources: bool = False  # rather than on the parents' tables, which may be behind


class Rerunner:
    def __init__(
        self, options: DbtOptions, warehouse: Warehouse, change: PullRequest, excluded: set[str]
    ) -> None:
        self.warehouse, self.change, self.excluded = warehouse, change, excluded
        self._production, self._build = change.production, change.build
        self._compiler = compiler = Compiler(options, warehouse.profile, change.build)
        self._describe, self._compile = cache(warehouse.rows_of), cache(self._compile_in_place)
        self.production = ProductionRun(options, compiler, change, warehouse.profile.target_name)
        self.as_built = Way(Circumstances(self._build, self._build.variables))
        target = {"target.name": self._production.target or "prod"}
        self._under_production = replace(self.as_built.under, settings=target)
        # Of each model that was compared, for its children to read. The others are deferred.
        self.tables: dict[str, Tables] = {}
        self._ctes: dict[str, str] = {}  # by name, each after those that it reads
        self._rows, self._may_be_behind = cache(self._find_rows), cache(self._is_or_reads_stored)

    def queries(self, node_id: str, way: Way) -> tuple[str, str]:
        self._require_same_procedure(node_id)
        (old, old_effects), (new, new_effects) = (
            self._select(side, key, way) for side, key in self.change.sides(node_id)
        )
        if old_effects != new_effects:
            raise CannotRerun("a hook or header changed, and it is more than a DELETE or UPDATE")
        return self._whole(old), self._whole(new)

    def as_in_production(self, node_id: str) -> list[Way]:
        """From the sources, under each of production's possible settings that gives other SQL."""
        guesses = self.production.guesses(node_id) or [self._under_production]
        if guesses[1:]:
            possible = guesses if self.change.edits(node_id) else guesses[:1]
            guesses = [*{self.queries(node_id, Way(under)): under for under in possible}.values()]
        return [Way(under, from_sources=True) for under in guesses]

    def has_other_inputs(self, node_id: str) -> bool:
        """Whether the pull request changed what it reads, or what that holds."""
        is_alike = all(tables.are_alike for tables in self._parents(node_id))
        return any(self._unshared_inputs(node_id)) or not is_alike

    def needs_sources(self, node_id: str) -> bool:
        """As when the sides reach one table by different ways, built at different times."""
        only_old, only_new = self._unshared_inputs(node_id)
        common = self._production.lineage(*only_old) & self._build.lineage(*only_new)
        return bool(common) or any(tables.needs_sources for tables in self._parents(node_id))

    def batching(self, side: Build, node_id: str) -> object:
        """Of a microbatch model: its batches' size, and the inputs that it reads whole in each."""
        if side.config(node_id).get("incremental_strategy") != "microbatch":
            return None
        text = self._compile(side, node_id, self.as_built.under).sql
        names = {self._relations(side, key)[1]: side.name(key) for key in side.inputs(node_id)}
        whole = {n for at, n in names.items() if text.count(at) > text.count(f"* from {at} where ")}
        return side.config(node_id).get("batch_size"), whole

    def _parents(self, node_id: str) -> list[Tables]:
        return [self.tables[key] for key in self._build.inputs(node_id) & self.tables.keys()]

    def _require_same_procedure(self, node_id: str) -> None:
        """A query stands for a model only as far as dbt does the same with it on both sides."""
        changed = self.change.changed_config(node_id)
        kinds = {side.materialized(key) for side, key in self.change.sides(node_id)}
        if "snapshot" in kinds:
            changed &= _OF_SNAPSHOTS | {"materialized"}
        if changed and not kinds <= _HOLDS_ITS_QUERY:
            raise CannotRerun(f"no query can show what its new {listing(sorted(changed))} does")
        if self.change.edits_start:
            raise CannotRerun("the project's on-run-start changed")

    def _unshared_inputs(self, node_id: str) -> tuple[set[str], set[str]]:
        """Those that only production's code reads, and only this build's."""
        old, new = (side.inputs(key) for side, key in self.change.sides(node_id))
        shared = {key for key in old if self.change.new_ids.get(key) in new}
        return old - shared, new - {self.change.new_ids[key] for key in shared}

    def _select(self, side: Build, node_id: str, way: Way) -> tuple[str, list[list[str]]]:
        """The model's rows as a query, and the statements of its hooks that this leaves out."""
        compiled = self._compile(side, node_id, way.under)
        table, is_incremental = str(side.node(node_id)["alias"]), way.under.is_incremental
        hooks = {
            statement: read
            for statement, read in (compiled.pre_hooks | compiled.post_hooks).items()
            if not _LEAVES_ROWS_ALONE.match(statement)
            and (statement in compiled.pre_hooks or table.lower() in statement.lower())
        }
        text, inlined = compiled.sql, side.parents[node_id]
        if side is self._production:
            doubtful = self.production.variables(node_id).doubtful
            if doubtful & compiled.variables and self._is_stored_whole(node_id):
                text, inlined = side.node(node_id)["compiled_code"], []
            elif names := sorted(doubtful & compiled.variables.union(*hooks.values())):
                raise CannotRerun(
                    f"production's value of the var {names[0]} is not known. Keep production's "
                    "dbt_project.yml beside its manifest"
                )

        if is_incremental:  # its ancestors are still run whole
            way = replace(way, under=replace(way.under, is_incremental=False))
        inputs = {compiled.this: THIS} if is_incremental else {}
        in_text: dict[str, str] = {}
        for key in sorted(side.inputs(node_id)):
            is_kept = key in self._build.assets and self._build.relation(key)
            name_here = self._relations(self._build if is_kept else side, key)[1]
            inputs |= dict.fromkeys(self._relations(side, key), self._rows(side, key, way))
            in_text |= dict.fromkeys(self._relations(side, key), name_here)
        for key in inlined:
            if side.materialized(key) == "ephemeral":
                name = f"__dbt__cte__{side.node(key)['alias']}"
                inputs[name] = self._cte(self._select(side, key, way)[0])
        query = sql.with_inputs(text.strip().rstrip(";"), inputs, in_text)

        effects = []
        for statement in hooks:
            if statement in compiled.post_hooks and sql.rewrites(statement, table):
                names = self._describe(self._whole(query)).names
                quoted = [*map(self.warehouse.dialect.quoted, names)]
                rewritten = sql.after(statement, compiled.this, quoted)
                query = sql.with_inputs(rewritten, inputs | {compiled.this: self._cte(query)}, {})
            elif (
                is_incremental or compiled.this not in statement or statement in compiled.post_hooks
            ):
                # A pre-hook on the model's own table does nothing to a full refresh.
                unplaced = in_text | {compiled.this: THIS}
                effects.append(sql.tokens(sql.with_inputs(statement, unplaced, unplaced)))
        return query, effects

    def _find_rows(self, side: Build, node_id: str, way: Way) -> str:
        """The table that holds an input's rows on this side, or else a CTE that gives them."""
        is_old = side is self._production
        new_id = self.change.new_ids.get(node_id, "") if is_old else node_id
        deferred = self._relations(side, node_id)[1]
        tables = self.tables.get(new_id, Tables(deferred, deferred))
        if way.from_sources and new_id in self.change.old_ids:  # it has settings of its own
            way = Way((self.production.guesses(new_id) or [self._under_production])[0], True)
        if not (table := tables.old if is_old else tables.new):
            if tables.can_rerun:
                return self._cte(self._select(side, node_id, way)[0])
            raise CannotRerun(
                f"what {side.name(node_id)} would hold without the change is not known"
            )
        if not (way.from_sources and tables.can_rerun and self._may_be_behind(side, node_id)):
            return table
        if is_old and tables.are_alike and self._build.relation(new_id):
            return self._rows(self._build, new_id, way)
        # What cannot be built again is an input, like a source.
        with suppress(CannotRerun, DatabaseError):
            query, effects = self._select(side, node_id, way)
            if not effects and self._describe(self._whole(query)):
                return self._cte(query)
        return table

    def _is_or_reads_stored(self, side: Build, node_id: str) -> bool:
        """Whether its rows may be older than the sources', and a full refresh would mend that."""
        kind = side.materialized(node_id)
        is_kept = node_id in self.excluded or side.config(node_id).get("full_refresh") is False
        if kind not in _HOLDS_ITS_QUERY or is_kept:
            return False
        return kind != "view" or any(self._may_be_behind(side, key) for key in side.inputs(node_id))

    def _cte(self, query: str) -> str:
        """Named by its SQL, so that what the sides share has one name."""
        name = f"pillars_{digest(str(sql.tokens(query)))}"
        self._ctes.setdefault(name, query)
        return name

    def _whole(self, query: str) -> str:
        """In parentheses, with the CTEs that it needs."""
        ctes = ""
        for name in reversed(self._ctes):
            if name in query or name in ctes:
                ctes = f"{name} as ({self._ctes[name]}\n), {ctes}"
        if len(ctes) > _LONGEST_QUERY:
            raise CannotRerun("with the models above it, its SQL is too long to run again")
        return (
            f"(with {ctes}pillars_model as ({query}\n) select * from pillars_model)"
            if ctes
            else f"({query}\n)"
        )

    def _is_stored_whole(self, old_id: str) -> bool:
        """Whether production's manifest has the SQL of a full build."""
        production = self._production
        is_partial = production.materialized(old_id) == "incremental" and (
            "is_incremental" in production.jinja(old_id) or production.config(old_id).get("begin")
        )
        return bool(production.node(old_id).get("compiled_code")) and not is_partial

    def _compile_in_place(self, side: Build, node_id: str, under: Circumstances) -> Compiled:
        places = {key: self._place(side, key) for key in side.parents[node_id]}
        if side is self._production:
            under = replace(under, variables=self.production.written(node_id) | under.variables)
            if new_id := self.change.new_ids.get(node_id):  # `this` is in this build's schema
                own = self._build.node(new_id)
                places[node_id] = {part: own[part] for part in ("database", "schema")}
                if "begin" not in self.change.changed_config(new_id):
                    places[node_id]["begin"] = self._build.config(new_id).get("begin")
        return self._compiler.compile(side, node_id, replace(under, places=places))

    def _place(self, side: Build, node_id: str) -> Row:
        """The node whose relation a macro should look at, to learn this input's columns."""
        change = self.change
        is_old = side is self._production
        new_id = change.new_ids.get(node_id, "") if is_old else node_id
        old_id = node_id if is_old else change.old_ids.get(node_id, "")
        if type_of(node_id) == "source":
            is_here = not is_old or (new_id and not change.is_repointed(new_id))
        elif tables := self.tables.get(new_id):
            is_here = not is_old or (tables.are_alike and new_id == old_id)
        else:
            is_here = not is_old and not self._production.relation(old_id)
        return self._build.node(new_id) if is_here else self._production.node(old_id)

    def _relations(self, side: Build, node_id: str) -> list[str]:
        """The names that compiled SQL may give this input."""
        return [str(side.relation(node_id)), str(self._place(side, node_id)["relation_name"])]
