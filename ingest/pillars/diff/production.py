"""Finds out what production was run with: its vars, its target's name and its environment.

A manifest holds none of them, but it holds compiled SQL. A guess is right if production's code,
compiled with it, gives that SQL. Production's own dbt_project.yml, if it is kept, settles the vars.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, product

from pillars.dbt.artifacts.graph import package_of
from pillars.dbt.artifacts.values import Row, mapping
from pillars.dbt.options import DbtOptions
from pillars.diff.compiler import CannotRerun, Circumstances, Compiler
from pillars.diff.pull_request import PullRequest
from pillars.diff.sql import tokens

_VAR = re.compile(r"""\bvar\s*\(\s*['"]?([\w.:-]+)""")
_ENV_VAR = re.compile(r"""\benv_var\s*\(\s*['"](\w+)""")
SWITCH = re.compile(r"env_var|target\.name|target\.(?!type)\w+(?= *(?:[=!]=|in |not ))")
_COMPARISON = re.compile(r"\{[{%][^}]*(?:[=!]=|\bin\b)[^}]*\}")
_WORD = re.compile(r"(?<=')[^'\s][^'\n]*(?=')|[\w.-]+")
# With these, the same code and vars may well give other SQL.
_RESTLESS = re.compile(
    r"env_var|run_query|statement\(|adapter\.(?!dispatch|quote)|modules\.datetime|target\.(?!name|type)"
)
_MOST_GUESSES = 100
_MOST_GUESSES_FOR_VARS = 10  # which every model of the project may need


@dataclass
class Variables:
    """What is known of the vars that one of production's models reads."""

    changed: set[str] = field(default_factory=set)  # one of these at least
    doubtful: set[str] = field(default_factory=set)  # these may have had other values
    proved: set[str] = field(default_factory=set)  # production's SQL holds today's value of these


class ProductionRun:
    def __init__(
        self, options: DbtOptions, compiler: Compiler, change: PullRequest, own_target: str
    ) -> None:
        self._options, self._compiler, self._change = options, compiler, change
        self._production, self._own_target = change.production, own_target
        is_kept = (self._production.folder / "dbt_project.yml").is_file()
        self._kept = DbtOptions(self._production.folder) if is_kept else None
        self.variables, self.guesses = cache(self._find), cache(self._guess)
        self._from_own_sql = cache(self._judge)
        self._named_in = cache(lambda key: set(_VAR.findall(self._production.jinja(key))))

    def written(self, node_id: str) -> Row:
        """The vars of production's dbt_project.yml, if it is kept."""
        return _written(self._kept, node_id) if self._kept else {}

    def _guess(self, node_id: str) -> list[Circumstances]:
        """Those that production may give this model, or none if its code does not ask for any."""
        production, build = self._production, self._change.build
        parts = production.inlined(self._change.old_ids[node_id])
        text = production.jinja(*parts) + build.jinja(*build.inlined(node_id))
        text += str([_written(self._options, node_id).get(name) for name in _VAR.findall(text)])
        given = build.variables.keys() & {name for key in parts for name in self._named_in(key)}
        if not given and not SWITCH.search(text):
            return []
        guesses = self._settings(parts, text)
        right = [one for one in guesses if all(self._reproduce(key, one)[0] for key in parts)]
        variables = {name: build.variables[name] for name in build.variables.keys() - given}
        variables = variables | production.variables if right else build.variables
        return [Circumstances(build, variables, settings) for settings in right or guesses]

    def _settings(self, parts: list[str], text: str) -> list[dict[str, str | None]]:
        """The values to try are those that the Jinja compares with, and those only the SQL has."""
        stored = " ".join(str(self._production.node(key).get("compiled_code")) for key in parts)
        values = ["prod", *re.findall(r"""['"]([\w-]+)['"]""", " ".join(_COMPARISON.findall(text)))]
        values += ["true", "false", "7", *sorted({*_WORD.findall(stored)} - {*_WORD.findall(text)})]
        choices = {name: [os.environ.get(name), None, *values] for name in _ENV_VAR.findall(text)}
        for name in sorted({*SWITCH.findall(text)} - {"env_var"}):
            choices[name] = [value for value in values if value != self._own_target]
        if self._production.target or "target.name" not in choices:
            choices["target.name"] = [self._production.target or "prod"]
        guesses = islice(product(*map(dict.fromkeys, choices.values())), _MOST_GUESSES)
        return [dict(zip(choices, guess, strict=True)) for guess in guesses]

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

    def _judge(self, node_id: str) -> Variables:
        production, named = self._production, self._named_in(node_id)
        now, then = _written(self._options, node_id), self.written(node_id)
        if not named or (self._kept and now == then):
            return Variables()
        text, given = production.jinja(node_id), self._change.build.variables.keys()
        for settings in self._settings([node_id], text)[:_MOST_GUESSES_FOR_VARS]:
            is_right, read = self._reproduce(node_id, settings)
            if is_right:
                break
        if self._kept:
            changed = {n for n in (named | read) - given if now.get(n) != then.get(n)}
            return Variables(changed, changed - then.keys())
        written = {n for n in now.keys() - given if not _RESTLESS.search(str(now[n]))}
        if is_right:
            stored = production.node(node_id)["compiled_code"]
            return Variables(set(), written - read, {n for n in read if str(now.get(n)) in stored})
        # Unless production's --vars are known, they may be why its SQL is another.
        if _RESTLESS.search(text) or (not production.arguments and read & given):
            return Variables(set(), written)
        suspects = read - given if production.arguments else read & written
        changed = suspects - production.variables.keys()
        return Variables(changed, written | changed)

    def _reproduce(self, node_id: str, settings: Mapping[str, str | None]) -> tuple[bool, set[str]]:
        """Whether it compiles as it did under these settings, and the vars that it reads."""
        production, read = self._production, set()
        stored = str(production.node(node_id).get("compiled_code") or "")
        variables = self.written(node_id) | production.variables
        modes = [True, False] if production.materialized(node_id) == "incremental" else [False]
        for is_incremental in modes if stored else ():
            under = Circumstances(production, variables, settings, is_incremental)
            with suppress(CannotRerun):
                compiled = self._compiler.compile(production, node_id, under)
                if _holds(stored, compiled.sql, production.inlined(node_id)[1:] != []):
                    return True, compiled.variables
                read |= compiled.variables
        return False, read


def _written(options: DbtOptions, node_id: str) -> Row:
    variables = options.written_variables[1]
    return variables | mapping(variables.get(package_of(node_id)))


def _holds(stored_sql: str, sql: str, has_ephemeral_parents: bool) -> bool:
    """dbt puts ephemeral parents in front, as the first of the query's own CTEs if it has any."""
    stored, compiled = tokens(stored_sql), tokens(sql)
    if not has_ephemeral_parents:
        return stored == compiled
    own = compiled[sum(word.lower() in ("with", "recursive") for word in compiled[:2]) :]
    return stored[-len(own) :] == own
