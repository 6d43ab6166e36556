"""What the two manifests say that the pull request did: which table became which, and its edits."""

import ast
import re
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache, cached_property

from pillars.compare.warehouse import Warehouse
from pillars.dbt.artifacts.code import changed_parts
from pillars.dbt.artifacts.graph import type_of
from pillars.dbt.artifacts.values import listed, mapping, strings
from pillars.diff.builds import HOOKS, Build
from pillars.diff.sql import tokens
from pillars.history.writers.base import DatabaseError

# These configs cannot change a model's rows. Hooks are part of its code.
_NOT_OF_ROWS = {"meta", "tags", "docs", "persist_docs", "group", "access", "grants", *HOOKS}
_CONFIG_CALL = re.compile(r"\bconfig\s*\(.*?\)\s*-?[}%]\}", re.DOTALL)
_LEAST_LIKENESS = 0.5


class PullRequest:
    def __init__(self, production: Build, build: Build, warehouse: Warehouse) -> None:
        self.production, self.build, self._describe = production, build, cache(warehouse.rows_of)
        # From this build's ids to production's, and back. Two versions may share a predecessor.
        self.old_ids = {key: key for key in build.assets if key in production.assets}
        self.new_ids = dict(self.old_ids)
        added = [key for key in build.assets if key not in self.old_ids and build.relation(key)]
        kept = set(self.old_ids)
        scores = [
            (self._likeness(key, old, old in kept), old, key)
            for key in added
            for old in filter(production.relation, production.assets)
            if (type_of(key) == "source") == (type_of(old) == "source")
        ]
        for score, old, key in sorted(scores, reverse=True):
            if score and key not in self.old_ids and (score > 1 or old not in self.new_ids):
                self.old_ids[key] = old
                self.new_ids.setdefault(old, key)

    @cached_property
    def edits_start(self) -> bool:
        """Whether it changes the project's on-run-start, which may define what any model calls."""
        start = f"operation.{self.build.project_name}.{self.build.project_name}-on-run-start"
        old, new = (
            tokens(side.jinja(*(key for key in side.nodes if key.startswith(start))))
            for side in (self.production, self.build)
        )
        return bool(old) and old != new

    def sides(self, node_id: str) -> list[tuple[Build, str]]:
        """Production's build and this one, each with its id for the node."""
        return [(self.production, self.old_ids.get(node_id, "")), (self.build, node_id)]

    def removes(self, old_id: str) -> bool:
        """Whether nothing takes its place. One that only this target disables is still there."""
        switch = str(_as_written(self.production, old_id, "enabled"))
        for node in listed(mapping(self.build.document.get("disabled")).get(old_id)):
            is_unedited = node.get("checksum") == self.production.node(old_id).get("checksum")
            if is_unedited and re.search(r"target\b|env_var", switch):
                return False
        return not self.build.relation(self.new_ids.get(old_id, ""))

    def edits(self, node_id: str) -> list[str]:
        """The parts of its own definition that changed, such as "SQL" or "macro cents"."""
        old_id = self.old_ids.get(node_id, "")
        parts = changed_parts(self.production.codes.get(old_id, {}), self.build.codes[node_id])
        parts += ["config"] if self.changed_config(node_id) and "SQL" not in parts else []
        sources = (key for key in sorted(self.build.inputs(node_id)) if self.is_repointed(key))
        parts += [f"source {self.build.name(key)}" for key in sources]
        return parts + [
            f"function {self.build.node(key).get('name')}"
            for key in strings(mapping(self.build.node(node_id).get("depends_on")).get("nodes"))
            if type_of(key) == "function" and self.build.jinja(key) != self.production.jinja(key)
        ]

    def only_reformats(self, node_id: str) -> bool:
        """Whether this is a Python model whose comments and layout are all that changed."""
        with suppress(SyntaxError):
            files = (side.node(key).get("raw_code", "") for side, key in self.sides(node_id))
            old, new = (ast.dump(ast.parse(file)) for file in files)
            return self.build.node(node_id).get("language") == "python" and old == new
        return False

    def changed_config(self, node_id: str) -> set[str]:
        """A value that is written alike on both sides differs only by the target."""
        sides = self.sides(node_id)
        old, new = (build.config(key) for build, key in sides)
        return {
            name
            for name in (old.keys() | new.keys()) - _NOT_OF_ROWS
            if old.get(name) != new.get(name)
            and _as_written(*sides[0], name) != _as_written(*sides[1], name)
        }

    def is_repointed(self, node_id: str) -> bool:
        """Whether this is a source that the pull request, and not the target, points elsewhere."""
        if type_of(node_id) != "source" or node_id not in self.old_ids:
            return False
        old, new = self.production.node(self.old_ids[node_id]), self.build.node(node_id)
        moved = [part for part in ("database", "schema") if old.get(part) != new.get(part)]
        if not moved or old.get("identifier") != new.get("identifier"):
            return bool(old.get("relation_name") != new.get("relation_name"))
        for part in moved:
            was, now = (str(node.get(f"unrendered_{part}")) for node in (old, new))
            if (
                was != now
                or not set(re.findall(r"\bvar\W+(\w+)", now)) <= self.build.variables.keys()
            ):
                return True
        return False

    def keeps_table(self, node_id: str, old_id: str) -> bool:
        """Whether production will build this node in the table that it built the old one in."""
        moved = self.changed_config(node_id) & {"alias", "schema", "database"}
        if _alias(self.build, node_id) == _alias(self.production, old_id):
            moved.discard("alias")
        elif node_id != old_id:
            return False
        return bool(self.build.relation(node_id)) and not moved

    def leaves_behind(self, old_id: str) -> bool:
        """Whether nothing will build production's table any more."""
        heirs = (key for key, old in self.old_ids.items() if old == old_id)
        return not any(self.keeps_table(key, old_id) for key in heirs)

    def intended(self, node_id: str) -> str | None:
        """Its `meta.pillars.intended`, if this pull request gave it that value."""
        value = self.build.settings(node_id).get("intended")
        was = self.production.settings(self.old_ids.get(node_id, "")).get("intended")
        return str(value) if value and value != was else None

    def _likeness(self, node_id: str, old_id: str, is_kept: bool) -> float:
        """Above 1 for the same table or a version of the same model, and 0 for another table."""
        production, build = self.production, self.build
        old, new = production.node(old_id), build.node(node_id)
        if type_of(node_id) == "source":
            return 2 * (old["relation_name"] == new["relation_name"] and not is_kept)
        if _alias(build, node_id) == _alias(production, old_id) and not is_kept:
            return 4
        if (old["name"], old["package_name"]) == (new["name"], new["package_name"]):
            return 2 + (old.get("version") == old.get("latest_version"))
        if is_kept:
            return 0
        try:
            tables = [self._describe(node["relation_name"]) for node in (old, new)]
        except DatabaseError:  # it was not built
            return 0
        columns = [{name.lower() for name in table.names} for table in tables]
        shared = len(columns[0] & columns[1]) / (len(columns[0] | columns[1]) or 1)
        neighbours = [
            {*side.lineage(key), *side.children.get(key, [])}
            for side, key in ((production, old_id), (build, node_id))
        ]
        is_related = neighbours[0] & neighbours[1] or old["checksum"] == new["checksum"]
        if shared < _LEAST_LIKENESS or not is_related:
            return 0
        was, now = (tokens(str(node.get("raw_code"))) for node in (old, new))
        return (shared + SequenceMatcher(None, was, now).quick_ratio()) / 2


def _alias(build: Build, node_id: str) -> str:
    node = build.node(node_id)
    version = "" if node.get("version") is None else f"_v{node['version']}"
    return str(build.config(node_id).get("alias") or f"{node['name']}{version}")


def _as_written(build: Build, node_id: str, name: str) -> object:
    """The manifest's own `unrendered_config` holds what a model's `config()` came to."""
    node = build.node(node_id)
    calls = " ".join(_CONFIG_CALL.findall(str(node.get("raw_code"))))
    written = re.search(rf"\b{re.escape(name)}\s*=((?:[^,()]|\([^()]*\))*)", calls)
    if written and "target." in written[1]:
        return tokens(written[1])
    return mapping(node.get("unrendered_config")).get(name)
