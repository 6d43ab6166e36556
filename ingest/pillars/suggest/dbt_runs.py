"""Runs dbt in this process, with its artifacts and logs kept out of the user's project."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pillars.dbt.options import DbtOptions
from pillars.dbt.runtime import dbt_runtime, reason_of
from pillars.errors import PillarsError

_PARSE_CACHE = "partial_parse.msgpack"


class Dbt:
    def __init__(self, options: DbtOptions, project: Path, target_folder: Path) -> None:
        self._options = options
        self._project = project
        self._target_folder = target_folder

    def borrow_parse_cache(self) -> None:
        """Start from what dbt last parsed, which spares a large project most of its parse."""
        cache = self._options.target_folder / _PARSE_CACHE
        if cache.is_file():
            self._target_folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(cache, self._target_folder)

    def parse(self) -> Any:
        """dbt's Manifest."""
        return self._invoke(["parse"])

    def check_edits(self) -> None:
        """dbt's partial parse trips over some sound edits, as to a model named `sales.totals`.
        The user's next command would too, so its cache goes."""
        try:
            self.parse()
        except PillarsError:
            self._invoke(["parse", "--no-partial-parse"])
            (self._options.target_folder / _PARSE_CACHE).unlink(missing_ok=True)

    def select(self, manifest: Any, selectors: Sequence[str]) -> set[str]:
        """The ids of the nodes that dbt's `--select` gives."""
        words = ["list", "--output", "json", "--output-keys", "unique_id", "--select", *selectors]
        return {json.loads(line)["unique_id"] for line in self._invoke(words, manifest)}

    def test(self, on_finished: Callable[[], None]) -> list[Any]:
        """dbt's RunResults."""

        def notice(event: Any) -> None:
            if event.info.name == "NodeFinished":
                on_finished()

        return list(self._invoke(["test", "--no-populate-cache"], callbacks=[notice]))

    def _invoke(self, words: list[str], manifest: Any = None, callbacks: Any = None) -> Any:
        from dbt.adapters.factory import FACTORY
        from dbt.cli.main import dbtRunner

        options = self._options
        values = {
            "project-dir": self._project,
            "profiles-dir": options.profiles_folder,
            "profile": options.profile,
            "target": options.target,
            "target-path": self._target_folder,
            "log-path": self._target_folder,
            "log-level": "none",
            "log-level-file": "none",
            "vars": options.variables and json.dumps(options.variables, default=str),
        }
        flags = [f"--{name}={value}" for name, value in values.items() if value]
        flags += ["--no-write-json", "--no-send-anonymous-usage-stats", "--no-fail-fast"]
        with dbt_runtime(options.profiles_folder):
            done = dbtRunner(manifest, callbacks).invoke([*words, *flags])
            if duckdb := FACTORY.adapters.get("duckdb"):  # or it would keep the file's lock
                duckdb.connections.close_all_connections()
        if isinstance(done.exception, Exception):
            # Where a var is missing, dbt goes on to list the others, secrets too.
            reason = reason_of(Exception(done.exception)).partition("Vars supplied to")[0]
            raise PillarsError(f"`dbt {words[0]}` failed: {reason[:1000]}")
        if done.exception:  # such as Ctrl-C
            raise done.exception
        return done.result
