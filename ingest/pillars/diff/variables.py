"""Finds out whether production had the vars that dbt_project.yml has now.

A manifest holds no vars. Production's own dbt_project.yml does, if it is kept beside the manifest.
Otherwise they are unchanged if production's code, compiled with them, gives production's SQL.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any

from pillars.dbt.artifacts.graph import package_of
from pillars.dbt.artifacts.values import mapping
from pillars.dbt.options import DbtOptions
from pillars.diff.compiler import CannotRerun, Circumstances, Compiler
from pillars.diff.pull_request import PullRequest
from pillars.diff.sql import tokens

_VAR = re.compile(r"""\bvar\s*\(\s*['"]?([\w.:-]+)""")
# With these, the same code and vars may well give other SQL.
_RESTLESS = re.compile(
    r"env_var|run_query|statement\(|adapter\.(?!dispatch|quote)|modules\.datetime|target\.(?!name|type)"
)


@dataclass
class Variables:
    """What is known of the vars that one of production's models reads."""

    changed: set[str] = field(default_factory=set)  # one of these at least
    doubtful: set[str] = field(default_factory=set)  # these may have had other values
    proved: set[str] = field(default_factory=set)  # production's SQL holds today's value of these


class VariableFinder:
    def __init__(self, options: DbtOptions, compiler: Compiler, change: PullRequest) -> None:
        self._options, self._compiler, self._production = options, compiler, change.production
        self._given = mapping(change.build.arguments.get("vars")).keys()
        is_kept = (self._production.folder / "dbt_project.yml").is_file()
        self._kept = DbtOptions(self._production.folder) if is_kept else None
        self.of, self._from_own_sql = cache(self._find), cache(self._judge)
        self._named_in, self._reproduced = cache(self._find_names), cache(self._reproduce)

    def values(self, node_id: str) -> dict[str, Any]:
        """Production's, where they are known."""
        return _written(self._kept, node_id) if self._kept else {}

    def target_name(self, node_id: str) -> str:
        """The name under which production compiled it."""
        return self._production.target or self._reproduced(node_id)[0] or "prod"

    def _find(self, node_id: str) -> Variables:
        """What a model's own SQL does not show of a var, another model's may."""
        own = self._from_own_sql(node_id)
        found = Variables({*own.changed}, {*own.doubtful})
        for name in sorted(own.doubtful & self._named_in(node_id) - own.changed):
            readers = (key for key in self._production.codes if name in self._named_in(key))
            for other in map(self._from_own_sql, readers):
                if name in other.proved or other.changed == {name}:
                    found.doubtful -= other.proved
                    found.changed |= {name} - other.proved
                    break
        return found

    def _find_names(self, node_id: str) -> set[str]:
        config = self._production.config(node_id)
        hooks = [hook["sql"] for name in ("pre-hook", "post-hook") for hook in config.get(name, [])]
        return set(_VAR.findall(" ".join([self._production.jinja(node_id), *hooks])))

    def _judge(self, node_id: str) -> Variables:
        production, named = self._production, self._named_in(node_id)
        now, then = _written(self._options, node_id), self.values(node_id)
        if not named or (self._kept and now == then):
            return Variables()
        target_name, read = self._reproduced(node_id)
        if self._kept:
            changed = {n for n in (named | read) - self._given if now.get(n) != then.get(n)}
            return Variables(changed, changed - then.keys())
        written = {n for n in now.keys() - self._given if not _RESTLESS.search(str(now[n]))}
        if target_name:
            stored = production.node(node_id)["compiled_code"]
            return Variables(set(), written - read, {n for n in read if str(now.get(n)) in stored})
        # Unless production's --vars are known, they may be why its SQL is another.
        is_explained = not production.arguments and read & self._given
        if is_explained or _RESTLESS.search(production.jinja(node_id)):
            return Variables(set(), written)
        suspects = read - self._given if production.arguments else read & written
        changed = suspects - mapping(production.arguments.get("vars")).keys()
        return Variables(changed, written | changed)

    def _reproduce(self, node_id: str) -> tuple[str | None, set[str]]:
        """The target's name under which it compiles as it did, if any, and the vars it reads."""
        production, read = self._production, set()
        stored = str(production.node(node_id).get("compiled_code") or "")
        tests = re.findall(r"target\.name[^}]*", production.jinja(node_id))
        names = [production.target or "prod", *re.findall(r"""['"]([\w-]+)['"]""", " ".join(tests))]
        modes = [True, False] if production.materialized(node_id) == "incremental" else [False]
        for name, is_incremental in product(dict.fromkeys(names), modes) if stored else ():
            under = Circumstances(production, name, is_incremental, self.values(node_id))
            with suppress(CannotRerun):
                compiled = self._compiler.compile(production, node_id, under)
                if _holds(stored, compiled.sql, production.inlined(node_id)[1:] != []):
                    return name, compiled.variables
                read |= compiled.variables
        return None, read


def _written(options: DbtOptions, node_id: str) -> dict[str, Any]:
    variables = options.written_variables[1]
    return variables | mapping(variables.get(package_of(node_id)))


def _holds(stored_sql: str, sql: str, has_ephemeral_parents: bool) -> bool:
    """dbt puts ephemeral parents in front, as the first of the query's own CTEs if it has any."""
    stored, compiled = tokens(stored_sql), tokens(sql)
    if not has_ephemeral_parents:
        return stored == compiled
    own = compiled[sum(word.lower() in ("with", "recursive") for word in compiled[:2]) :]
    return stored[-len(own) :] == own
