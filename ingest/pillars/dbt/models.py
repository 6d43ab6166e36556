"""Compiles the package's models with plain Jinja, which needs no project, profile or adapter."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pillars.dbt import package


@dataclass(frozen=True)
class Home:
    """The history schema."""

    database: str
    schema: str
    name_of: Callable[[str], str]  # how SQL spells a table in it


@dataclass(frozen=True)
class Compiler:
    home: Home
    adapter_type: str
    variables: Mapping[str, Any]
    describe: Callable[[str], list[tuple[str, str]]]  # a query's column names and types
    views: Mapping[str, str]  # the models to read from their views; any other is a subquery

    def model(self, name: str) -> str:
        return self.render(_files()[name].read_text(encoding="utf-8"))

    def unmasked_run_log(self) -> str:
        """With the errors and addresses as the log has them, which no view shows."""
        variables = {**self.variables, "_pillars_unmasked": True}
        return replace(self, variables=variables).model("stg_pillars__run_log")

    def render(self, source: str) -> str:
        context = package.Context(
            self.adapter_type,
            execute=True,
            this=self._ref("pillars_history"),
            ref=self._ref,
            var=self.variables.get,
        )
        quote = package.dialect(self.adapter_type)["quote"]
        context.adapter.quote = lambda name: quote + name.replace(quote, quote * 2) + quote
        context.adapter.get_column_schema_from_query = lambda sql: [
            SimpleNamespace(name=name, dtype=kind) for name, kind in self.describe(sql)
        ]
        return context.render(source)

    def _ref(self, name: str) -> SimpleNamespace:
        def beside(identifier: str) -> SimpleNamespace:
            return SimpleNamespace(render=lambda: self.home.name_of(identifier))

        return SimpleNamespace(
            database=self.home.database,
            schema=self.home.schema,
            identifier=name,
            replace_path=beside,
            render=lambda: self.views.get(name) or f"({self.model(name)})",
        )


def model_names() -> list[str]:
    """Those that read history. The settings view only tells the command of dbt's vars."""
    return [name for name in _files() if name != "stg_pillars__settings"]


@cache
def fingerprint() -> str:
    """It changes with anything that the views are made from."""
    digest = hashlib.sha256()
    for pattern in ("macros/**/*.sql", "models/**/*.sql", "models/**/_history.yml"):
        for file in sorted(package.FOLDER.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()


@cache
def _files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(package.FOLDER.glob("models/**/*.sql"))}
