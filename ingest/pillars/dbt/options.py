"""Where the user's dbt project and its files are, by dbt's own rules."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pillars.dbt.runtime import render
from pillars.errors import PillarsError

SHARED_WITH_DBT = ("project_dir", "profiles_dir", "profile", "target", "target_path")
# The package's macros read these too.
APART_VARIABLES = {
    "history_file": "PILLARS_HISTORY_FILE",
    "history_target": "PILLARS_HISTORY_TARGET",
}


@dataclass(frozen=True)
class DbtOptions:
    project_dir: Path | None = None
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    target_path: Path | None = None
    history_schema: str | None = None
    history_file: Path | None = None
    history_target: str | None = None
    variables: dict[str, Any] = field(default_factory=dict, repr=False)

    def with_environment(self) -> "DbtOptions":
        """With the environment's variables in place of the options that were not given."""
        _load_dotenv()
        found: dict[str, Any] = {name: dbt_variable(name) for name in SHARED_WITH_DBT}
        found["history_schema"] = os.environ.get("PILLARS_HISTORY_SCHEMA")
        if not self.is_apart:  # either option overrides both variables
            found |= {name: os.environ.get(variable) for name, variable in APART_VARIABLES.items()}
        missing: dict[str, Any] = {
            name: Path(value) if name.endswith(("_dir", "_path", "_file")) else value
            for name, value in found.items()
            if value and not getattr(self, name)
        }
        options = replace(self, **missing)
        if options.history_file and options.history_target:
            raise PillarsError(
                "History has one place: give either --history-file (PILLARS_HISTORY_FILE) or "
                "--history-target (PILLARS_HISTORY_TARGET)."
            )
        return options

    @property
    def is_apart(self) -> bool:
        """Whether history is kept apart from the warehouse, and so needs no project."""
        return bool(self.history_file or self.history_target)

    def as_arguments(self, for_dbt: bool = False) -> list[str]:
        """The options with which a printed command reaches this project, target and history."""
        names = ["project_dir", "profiles_dir", "profile"]
        given = {n: getattr(self, n) for n in names if str(getattr(self, n)) != dbt_variable(n)}
        if self.project_dir and self.project_dir.expanduser().resolve() == Path.cwd():
            given["project_dir"] = None
        # Whoever pastes it has a profile of their own, whose default is seldom production.
        given["target"] = self.target or self.default_target(self.profile, among_several=True)
        for name in () if for_dbt else ("history_schema", *APART_VARIABLES):
            given[name] = getattr(self, name)
        pairs = ((f"--{name.replace('_', '-')}", value) for name, value in given.items() if value)
        return [str(word) for pair in pairs for word in pair]

    @property
    def has_project(self) -> bool:
        return (self.project_folder / "dbt_project.yml").is_file()

    @cached_property
    def project_folder(self) -> Path:
        here = Path.cwd()
        candidates = [self.project_dir.expanduser()] if self.project_dir else [here, *here.parents]
        for folder in candidates:
            if (folder / "dbt_project.yml").is_file():
                return folder
        if self.is_apart and not self.project_dir:
            return here
        raise PillarsError(
            f"There is no dbt_project.yml in {candidates[0]}: "
            "run this in your dbt project, or pass --project-dir."
        )

    @cached_property
    def profiles_folder(self) -> Path:
        if self.profiles_dir:
            return self.profiles_dir.expanduser()
        # dbt looks in the first and the last; the project's own is the next best guess.
        candidates = [Path.cwd(), Path.home() / ".dbt", self.project_folder]
        found = (folder for folder in candidates if (folder / "profiles.yml").is_file())
        return next(found, candidates[1])

    @cached_property
    def settings(self) -> dict[str, Any]:
        """dbt_project.yml, with its Jinja unrendered."""
        path = self.project_folder / "dbt_project.yml"
        settings = _read_yaml(path) if self.has_project else {}
        if not isinstance(settings, dict):
            raise PillarsError(f"{path} does not describe a dbt project.")
        return settings

    @cached_property
    def written_variables(self) -> tuple[Path, dict[str, Any]]:
        """The file with the project's vars, which from dbt 1.12 may be vars.yml, and those vars."""
        file, settings = Path("dbt_project.yml"), self.settings
        if not settings.get("vars") and (own := self.project_folder / "vars.yml").is_file():
            file, settings = Path(own.name), _read_yaml(own)
        written = settings.get("vars") if isinstance(settings, dict) else None
        return file, written if isinstance(written, dict) else {}

    @property
    def macro_files(self) -> list[Path]:
        folders = self.settings.get("macro-paths") or ["macros"]
        return [file for at in folders for file in (self.project_folder / at).rglob("*.sql")]

    @property
    def project_name(self) -> str:
        return self.setting("name", "")

    @cached_property
    def target_folder(self) -> Path:
        return self.project_folder / (self.target_path or self.setting("target-path", "target"))

    def default_target(self, profile: str | None, among_several: bool = False) -> str | None:
        """From profiles.yml as it is written. None if that takes Jinja, or cannot be read."""
        with suppress(PillarsError, KeyError, TypeError):
            profiles = _read_yaml(self.profiles_folder / "profiles.yml")
            own = profiles[profile or self.settings["profile"]]
            target = str(own["target"])
            return None if "{" in target or (among_several and len(own["outputs"]) < 2) else target
        return None

    def log_file(self, log_path: str | None = None) -> Path:
        folder = log_path or dbt_variable("log_path")
        return Path(folder or self.project_folder / self.setting("log-path", "logs"), "dbt.log")

    def setting(self, name: str, default: str) -> str:
        value = str(self.settings.get(name) or default)
        return render(value, self.variables, self.profiles_folder) if "{{" in value else value


def dbt_variable(option: str) -> str | None:
    """The environment's value for one of dbt's options, such as `log_path`."""
    return os.environ.get(f"DBT_ENGINE_{option.upper()}") or os.environ.get(f"DBT_{option.upper()}")


def parse_vars(argument: str | None) -> dict[str, Any]:
    if not argument:
        return {}
    import yaml

    try:
        variables = yaml.safe_load(argument)
    except (yaml.YAMLError, ValueError, RecursionError):  # its message would quote the secrets
        variables = None
    if not isinstance(variables, dict):
        raise PillarsError("--vars must be a YAML dictionary, as in '{region: eu}'.")
    return variables


def _read_yaml(path: Path) -> Any:
    import yaml

    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise PillarsError(f"Cannot read {path}: {error}") from error


def _load_dotenv() -> None:
    """From 1.12, dbt reads the nearest .env. The environment's own values come first."""
    here = Path.cwd()
    file = next((at / ".env" for at in [here, *here.parents] if (at / ".env").is_file()), None)
    if not file:
        return
    from importlib.metadata import version

    if not version("dbt-core").startswith(("1.10.", "1.11.")):
        import_module("dotenv").load_dotenv(file, override=False)
