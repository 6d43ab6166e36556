"""Runs proposed tests in a dbt project of their own, in which each asset is a source.

So the real checks judge the real tables, while none of the user's files change, and none of their
hooks, which may write, is run.
"""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.suggest.assets import Asset
from pillars.suggest.dbt_runs import Dbt
from pillars.suggest.proposals import TABLE_ANOMALIES, Plan
from pillars.text.progress import OnStep


@dataclass(frozen=True)
class Trial:
    plan: Plan
    test: str
    arguments: dict[str, Any]
    where: str | None = None
    other: Asset | None = None  # that its argument `to` names


class TrialProject:
    def __init__(self, options: DbtOptions, folder: Path, variables: dict[str, Any]) -> None:
        # The user's own release of the checks, without the views, which would only slow the parse.
        packages = options.project_folder / options.setting("packages-install-path", "dbt_packages")
        if not (packages / "pillars/tests/generic/table_anomalies.sql").is_file():
            raise PillarsError(
                "This project lacks the pillars package, or has an older release than this "
                "command: list it in packages.yml and run `dbt deps`."
            )
        for part in ("macros", "tests"):
            shutil.copytree(packages / "pillars" / part, folder / "dbt_packages/pillars" / part)
        _write(folder / "dbt_packages/pillars/dbt_project.yml", {"name": "pillars"})
        _write(folder / "packages.yml", {"packages": [{"local": "dbt_packages/pillars"}]})
        for number, dialect in enumerate(_own_dialects(options)):
            (folder / "macros").mkdir(exist_ok=True)
            shutil.copy(dialect, folder / f"macros/dialect_{number}.sql")
        settings = {
            "name": "pillars_suggest",
            "profile": options.setting("profile", ""),
            "vars": variables,
        }
        _write(folder / "dbt_project.yml", settings)
        self._folder = folder
        self._dbt = Dbt(options, folder, folder / "target")

    def run(self, trials: Sequence[Trial], progress: OnStep) -> list[Any]:
        """dbt's RunResult for each trial."""
        sources: dict[Asset, dict[str, Any]] = {}

        def source_of(asset: Asset) -> dict[str, Any]:
            # With a tag that the checks do not know, they name no value in what gets printed.
            table = asset.as_source["table"] | {"data_tests": []}
            table["config"] = table["config"] | {"tags": ["trial"]}
            place = {part: asset.as_source[part] for part in ("database", "schema")}
            source = {"name": f"asset_{len(sources)}", "tables": [table]} | place
            return sources.setdefault(asset, source)

        for number, trial in enumerate(trials):
            config = {"store_failures": False} | ({"where": trial.where} if trial.where else {})
            asset, arguments = trial.plan.asset, dict(trial.arguments)
            if trial.other:
                arguments["to"] = (
                    f"source({source_of(trial.other)['name']!r}, {trial.other.name!r})"
                )
            [table] = source_of(asset)["tables"]
            definition = {"name": f"trial_{number}", "arguments": arguments, "config": config}
            table["data_tests"].append({trial.test: definition})
            if trial.test == TABLE_ANOMALIES:
                private = filter(asset.privacy.is_marked, trial.plan.column_names)
                marks = {"tags": ["pii"]}
                table["columns"] = [{"name": name, "config": marks} for name in private]
        _write(self._folder / "models/trials.yml", {"sources": list(sources.values())})
        finished = count(1)
        progress("Replaying checks", 0, len(trials))
        results = self._dbt.test(lambda: progress("Replaying checks", next(finished), len(trials)))
        return sorted(results, key=lambda result: int(result.node.name.removeprefix("trial_")))


def _own_dialects(options: DbtOptions) -> list[Path]:
    return [file for file in options.macro_files if b"__pillars_dialect" in file.read_bytes()]


def without_trial_names(sentence: str) -> str:
    return re.sub(r"(?<=and )asset_\d+\.", "", sentence)


def _write(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content), encoding="utf-8")
