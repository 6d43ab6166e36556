"""Finds out whether production had the vars that dbt_project.yml has now.

A manifest holds no vars. Production's own dbt_project.yml does, if it is kept beside the manifest.
Otherwise they are unchanged if production's code, compiled with them, gives production's SQL.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any

from pillars.dbt.artifacts.graph import package_of
from pillars.dbt.artifacts.values import mapping
from pillars.dbt.options import DbtOptions
from pillars.diff.builds import Build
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

    changed: list[str] = field(default_factory=list)  # one of these at least
    doubtful: set[str] = field(default_factory=set)  # these may have had other values
    proved: set[str] = field(default_factory=set)  # production's SQL holds today's value of these
    values: dict[str, Any] = field(default_factory=dict)  # production's, where they are known
    target_name: str = "prod"  # the name under which production compiled it


class VariableFinder:
    def __init__(self, options: DbtOptions, compiler: Compiler, change: PullRequest) -> None:
        self._options, self._compiler, self._production = options, compiler, change.production
        self._given = mapping(change.build.arguments.get("vars")).keys()
        self._is_kept = (self._production.folder / "dbt_project.yml").is_file()
        self._kept = DbtOptions(self._production.folder)
        self.of, self._from_own_sql = cache(self._find), cache(self._reproduce)

    def _find(self, node_id: str) -> Variables:
        """What a model's own SQL does not show of a var, another model's may."""
        own = self._from_own_sql(node_id)
        found = replace(own, changed=[*own.changed], doubtful={*own.doubtful})
        for name in sorted(own.doubtful & self._named_in(node_id) - {*own.changed}):
            readers = (key for key in self._production.codes if name in self._named_in(key))
            for other in map(self._from_own_sql, readers):
                if name in other.proved or other.changed == [name]:
                    found.doubtful -= other.proved
                    found.changed += [name] * (name not in other.proved)
                    break
        return found

    def _named_in(self, node_id: str) -> set[str]:
        config = self._production.config(node_id)
        hooks = [hook["sql"] for name in ("pre-hook", "post-hook") for hook in config.get(name, [])]
        return set(_VAR.findall(" ".join([self._production.jinja(node_id), *hooks])))

    def _reproduce(self, node_id: str) -> Variables:
        production, named = self._production, self._named_in(node_id)
        found, jinja = Variables(target_name=production.target or "prod"), production.jinja(node_id)
        if not named and "target.name" not in jinja:
            return found
        now = _written(self._options, node_id)
        if self._is_kept:
            found.values = _written(self._kept, node_id)
            found.changed = sorted(
                n for n in named - self._given if now.get(n) != found.values.get(n)
            )
            found.doubtful = {*found.changed} - found.values.keys()
        elif named:
            found.doubtful = {
                n for n in now.keys() - self._given if not _RESTLESS.search(str(now[n]))
            }

        read: set[str] = set()
        stored = str(production.node(node_id).get("compiled_code") or "")
        for under in _circumstances(production, node_id, found) if stored else ():
            with suppress(CannotRerun):
                compiled = self._compiler.compile(production, node_id, under)
                read |= compiled.variables
                if _holds(stored, compiled.sql, production.inlined(node_id)[1:] != []):
                    found.doubtful -= compiled.variables
                    found.proved = {n for n in compiled.variables if str(now.get(n)) in stored}
                    return replace(found, target_name=str(under.target_name))
        # Unless production's --vars are known, they may be why its SQL is another.
        is_explained = not production.arguments and read & self._given
        if not (self._is_kept or is_explained or _RESTLESS.search(jinja)):
            suspects = read - self._given if production.arguments else read & found.doubtful
            found.changed = sorted(suspects - mapping(production.arguments.get("vars")).keys())
            found.doubtful |= {*found.changed}
        return found


def _written(options: DbtOptions, node_id: str) -> dict[str, Any]:
    variables = options.written_variables[1]
    return variables | mapping(variables.get(package_of(node_id)))


def _circumstances(production: Build, node_id: str, known: Variables) -> Iterator[Circumstances]:
    """Those under which production may have compiled it."""
    tests = re.findall(r"target\.name[^}]*", production.jinja(node_id))
    names = [known.target_name, *re.findall(r"""['"]([\w-]+)['"]""", " ".join(tests))]
    modes = [True, False] if production.materialized(node_id) == "incremental" else [False]
    for name, is_incremental in product(dict.fromkeys(names), modes):
        yield Circumstances(production, name, is_incremental, known.values)


def _holds(stored_sql: str, sql: str, has_ephemeral_parents: bool) -> bool:
    """dbt puts ephemeral parents in front, as the first of the query's own CTEs if it has any."""
    stored, compiled = tokens(stored_sql), tokens(sql)
    if not has_ephemeral_parents:
        return stored == compiled
    own = compiled[sum(word.lower() in ("with", "recursive") for word in compiled[:2]) :]
    return stored[-len(own) :] == own
