"""Production's code and the pull request's, as two queries over the same inputs.

Production's table differs from this build's by whatever the sources did in between, and by how
each was built. These two queries differ only by the pull request.
"""

import re
from dataclasses import dataclass, replace

from pillars.compare.warehouse import Warehouse
from pillars.compare.wording import listing
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.values import Row
from pillars.dbt.options import DbtOptions
from pillars.diff import sql
from pillars.diff.builds import Build
from pillars.diff.compiler import CannotRerun, Circumstances, Compiled, Compiler
from pillars.diff.pull_request import PullRequest
from pillars.diff.variables import VariableFinder

_LONGEST_QUERY = 200_000
_LEAVES_ROWS_ALONE = re.compile(
    r"(grant|revoke|analyze|vacuum|optimize|comment|cluster|begin|commit"
    r"|(create|drop)\s+(unique\s+)?index|alter\s+table.*\b(constraint|primary\s+key|owner))\b",
    re.IGNORECASE | re.DOTALL,
)
_HOLDS_ITS_QUERY = {"table", "view", "incremental", "materialized_view", "dynamic_table"}
_OF_INCREMENTAL_RUNS = {"unique_key", "incremental_strategy", "incremental_predicates", "lookback"}
_OF_SNAPSHOTS = {"strategy", "unique_key", "check_cols", "updated_at", "hard_deletes"}
_OF_SNAPSHOTS |= {"invalidate_hard_deletes", "dbt_valid_to_current", "snapshot_meta_column_names"}


@dataclass(frozen=True)
class Versions:
    """A model's rows without the pull request and with it, each as a relation, or None."""

    old: str | None
    new: str | None
    has_changed: bool = False


@dataclass(frozen=True)
class Queries:
    old: str
    new: str
    is_as_built: bool  # whether `new` is what dbt ran here, on the tables that it read
    is_batched_alike: bool  # if not, only the table that dbt built shows what batches do
    incremental_part_changed: bool


class Rerunner:
    def __init__(self, options: DbtOptions, warehouse: Warehouse, change: PullRequest) -> None:
        self._warehouse, self._change = warehouse, change
        self._production, self._build = change.production, change.build
        self._compiler = Compiler(options, warehouse.profile, change.build)
        self.variables = VariableFinder(options, self._compiler, change)
        # Of each model that was compared, for its children to read. The others are deferred.
        self.versions: dict[str, Versions] = {}

    def has_other_inputs(self, node_id: str) -> bool:
        """Whether the pull request changed what it reads, or what that holds."""
        only_old, only_new = self._unshared_inputs(node_id)
        read = [self.versions[key] for key in self._build.inputs(node_id) if key in self.versions]
        return bool(only_old or only_new) or any(v.old != v.new or not v.old for v in read)

    def queries(self, node_id: str) -> Queries:
        production, build, old_id = self._production, self._build, self._change.old_ids[node_id]
        self._require_same_procedure(node_id)
        here = Circumstances(build)
        under = here
        if "target.name" in production.jinja(*production.inlined(old_id)) + build.jinja(
            *build.inlined(node_id)
        ):
            # An edit to what only production's target runs cannot show in this one.
            there = replace(here, target_name=self.variables.target_name(old_id))
            under = there if self._varies_otherwise(node_id, "target.name", there) else here
        stale = self._between_inputs(node_id)
        old, old_effects = self._query(production, old_id, under, stale)
        new, new_effects = self._query(build, node_id, under, stale)
        if old_effects != new_effects:
            raise CannotRerun("a hook or header changed, and it is more than a DELETE or UPDATE")
        read = {key: self.versions[key].new for key in build.inputs(node_id) & self.versions.keys()}
        is_as_built = all(rows == build.relation(key) for key, rows in read.items())
        later = replace(here, is_incremental=True)
        return Queries(
            old,
            new,
            is_as_built and under is here and not stale,
            self._batching(production, old_id) == self._batching(build, node_id),
            self._varies_otherwise(node_id, "is_incremental", later)
            or not self._change.changed_config(node_id).isdisjoint(_OF_INCREMENTAL_RUNS),
        )

    def _require_same_procedure(self, node_id: str) -> None:
        """A query stands for a model only as far as dbt does the same with it on both sides."""
        production, build, change = self._production, self._build, self._change
        old_id, changed = change.old_ids[node_id], change.changed_config(node_id)
        kinds = {production.materialized(old_id), build.materialized(node_id)}
        if "snapshot" in kinds:
            changed &= _OF_SNAPSHOTS | {"materialized"}
        if changed and not kinds <= _HOLDS_ITS_QUERY:
            raise CannotRerun(f"no query can show what its new {listing(sorted(changed))} does")
        if change.edits_start:
            raise CannotRerun("the project's on-run-start changed")

    def _batching(self, side: Build, node_id: str) -> object:
        """Of a microbatch model: its batches' size, and the inputs that it reads whole in each."""
        if side.config(node_id).get("incremental_strategy") != "microbatch":
            return None
        text = self._compile(side, node_id, Circumstances(self._build)).sql
        names = {self._relations(side, key)[1]: side.name(key) for key in side.inputs(node_id)}
        whole = {
            name
            for at, name in names.items()
            if text.count(at) > text.count(f"(select * from {at} where ")
        }
        return side.config(node_id).get("batch_size"), whole

    def _varies_otherwise(self, node_id: str, word: str, other: Circumstances) -> bool:
        """Whether the pull request changed what the code does only under these circumstances."""
        variations = []
        for side, key in (
            (self._production, self._change.old_ids[node_id]),
            (self._build, node_id),
        ):
            parts = [part for part in side.inlined(key) if word in side.jinja(part)]
            forms = (
                " ".join(self._compile(side, part, under).sql for part in parts)
                for under in (Circumstances(self._build), other)
            )
            variations.append(sql.variation(*(self._unplaced(side, key, form) for form in forms)))
        return variations[0] != variations[1]

    def _unplaced(self, side: Build, node_id: str, text: str) -> str:
        """With each input's name in place of its relation, which differs between the sides."""
        for key in side.inputs(node_id):
            for relation in self._relations(side, key):
                text = text.replace(relation, side.name(key))
        return text

    def _unshared_inputs(self, node_id: str) -> tuple[set[str], set[str]]:
        """Those that only production's code reads, and only this build's."""
        change = self._change
        old, new = self._production.inputs(change.old_ids[node_id]), self._build.inputs(node_id)
        shared = {key for key in old if change.new_ids.get(key) in new}
        return old - shared, new - {change.new_ids[key] for key in shared}

    def _between_inputs(self, node_id: str) -> set[str]:
        """Where the sides reach one table by different ways, the models on those ways.

        Their tables were built at different times, so both ways are run from where they part.
        """
        only_old, only_new = self._unshared_inputs(node_id)
        old, new = self._production.lineage(*only_old), self._build.lineage(*only_new)
        common = {key for key in old & new if self._production.relation(key)}
        common = set(filter(self._build.relation, common))
        return {
            key
            for side, way in ((self._production, old), (self._build, new))
            for key in way - common
            if side.relation(key) and side.lineage(key) & common
            if side.node(key).get("language") == "sql" and type_of(key) == "model"
        }

    def _query(
        self, side: Build, node_id: str, under: Circumstances, stale: set[str]
    ) -> tuple[str, list[list[str]]]:
        """The model's rows as a relation, and the statements of its hooks that this leaves out."""
        compiled = self._compile(side, node_id, under)
        table = str(side.node(node_id)["alias"])
        hooks = {
            statement: read
            for statement, read in (compiled.pre_hooks | compiled.post_hooks).items()
            if not _LEAVES_ROWS_ALONE.match(statement)
            and (statement in compiled.pre_hooks or table.lower() in statement.lower())
        }
        text, inlined = compiled.sql, side.parents[node_id]
        if side is self._production:
            doubtful = self.variables.of(node_id).doubtful
            if doubtful & compiled.variables and self._is_stored_whole(node_id):
                text, inlined = side.node(node_id)["compiled_code"], []
            elif names := sorted(doubtful & compiled.variables.union(*hooks.values())):
                raise CannotRerun(
                    f"production's value of the var {names[0]} is not known. Keep production's "
                    "dbt_project.yml beside its manifest"
                )

        inputs: dict[str, str] = {}
        in_text: dict[str, str] = {}
        for key in side.inputs(node_id):
            rows = (
                self._query(side, key, under, stale)[0] if key in stale else self._rows(side, key)
            )
            inputs |= dict.fromkeys(self._relations(side, key), rows)
            in_text |= dict.fromkeys(self._relations(side, key), self._name_here(side, key))
        for key in inlined:
            if side.materialized(key) == "ephemeral":
                name = f"__dbt__cte__{side.node(key)['alias']}"
                inputs[name] = self._query(side, key, under, stale)[0]
        query = f"({sql.with_inputs(text.strip().rstrip(';'), inputs, in_text)}\n)"

        effects = []
        for statement in hooks:
            if statement in compiled.post_hooks and sql.rewrites(statement, table):
                columns = self._warehouse.rows_of(query).columns
                names = [self._warehouse.quoted(column.name) for column in columns]
                rewritten = sql.after(statement, compiled.this, names)
                query = f"({sql.with_inputs(rewritten, inputs | {compiled.this: query}, {})})"
            elif compiled.this not in statement or statement in compiled.post_hooks:
                # A pre-hook on the model's own table does nothing to a full refresh.
                unplaced = self._unplaced(side, node_id, statement.replace(compiled.this, "this"))
                effects.append(sql.tokens(unplaced))
        if len(query) > _LONGEST_QUERY:
            raise CannotRerun("with the changed models above it, its SQL is too long to run again")
        return query, effects

    def _is_stored_whole(self, old_id: str) -> bool:
        """Whether production's manifest has the SQL of a full build."""
        production = self._production
        is_partial = production.materialized(old_id) == "incremental" and (
            "is_incremental" in production.jinja(old_id) or production.config(old_id).get("begin")
        )
        return bool(production.node(old_id).get("compiled_code")) and not is_partial

    def _compile(self, side: Build, node_id: str, under: Circumstances) -> Compiled:
        places = {key: self._place(side, key) for key in side.parents[node_id]}
        if side is self._production:
            under = replace(under, variables=self.variables.values(node_id))
            if new_id := self._change.new_ids.get(node_id):  # `this` is in this build's schema
                own = self._build.node(new_id)
                places[node_id] = {part: own[part] for part in ("database", "schema")}
                if "begin" not in self._change.changed_config(new_id):
                    places[node_id]["begin"] = self._build.config(new_id).get("begin")
        return self._compiler.compile(side, node_id, replace(under, places=places))

    def _place(self, side: Build, node_id: str) -> Row:
        """The node whose relation a macro should look at, to learn this input's columns."""
        change = self._change
        is_old = side is self._production
        new_id = change.new_ids.get(node_id, "") if is_old else node_id
        old_id = node_id if is_old else change.old_ids.get(node_id, "")
        if type_of(node_id) == "source":
            is_here = not is_old or (new_id and not change.is_repointed(new_id))
        elif versions := self.versions.get(new_id):
            is_here = not is_old or (versions.old == versions.new and new_id == old_id)
        else:
            is_here = not is_old and not self._production.relation(old_id)
        return self._build.node(new_id) if is_here else self._production.node(old_id)

    def _relations(self, side: Build, node_id: str) -> list[str]:
        """The names that compiled SQL may give this input."""
        return [str(side.relation(node_id)), str(self._place(side, node_id)["relation_name"])]

    def _name_here(self, side: Build, node_id: str) -> str:
        is_kept = node_id in self._build.assets and self._build.relation(node_id)
        return self._relations(self._build if is_kept else side, node_id)[1]

    def _rows(self, side: Build, node_id: str) -> str:
        is_old = side is self._production
        versions = self.versions.get(self._change.new_ids.get(node_id, "") if is_old else node_id)
        if not versions:
            return self._relations(side, node_id)[1]
        if rows := versions.old if is_old else versions.new:
            return rows
        raise CannotRerun(f"what {side.name(node_id)} would hold without the change is not known")
