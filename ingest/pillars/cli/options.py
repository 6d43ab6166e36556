"""The options that every command shares with dbt, and the arguments that several take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pillars.dbt.options import DbtOptions, parse_vars
from pillars.project import Project

SELECTOR_HELP = "A name, +name, name+, source:, tag:, owner: or exposure:NAME. Default: all."
Selectors = Annotated[list[str] | None, typer.Argument(metavar="SELECTOR", help=SELECTOR_HELP)]


def _option(name: str, kind: Any, text: str) -> inspect.Parameter:
    flags = [f"--{name.replace('_', '-')}", *(["-t"] if name == "target" else [])]
    option = typer.Option(*flags, help=text)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


_SHARED = [
    _option("project_dir", Path, "The folder with dbt_project.yml."),
    _option("profiles_dir", Path, "The folder with profiles.yml."),
    _option("profile", str, "Overrides the project's profile."),
    _option("target", str, "The profile's target."),
    _option("target_path", Path, "The folder with dbt's artifacts."),
    _option("history_schema", str, "The schema of history and the views (PILLARS_HISTORY_SCHEMA)."),
    _option("history_file", Path, "Keep history in this DuckDB file (PILLARS_HISTORY_FILE)."),
    _option(
        "history_target", str, "Keep it in this output of the profile (PILLARS_HISTORY_TARGET)."
    ),
    _option("vars", str, "The vars that profiles.yml or dbt_project.yml need, as for dbt."),
]


def with_project(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the shared options in place of the command's parameter `project`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        shared = {parameter.name: arguments.pop(parameter.name) for parameter in _SHARED}
        variables = parse_vars(shared.pop("vars"))
        options = DbtOptions(**shared, variables=variables).with_environment()
        command(project=Project.from_options(options), **arguments)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [*(own[name] for name in own if name != "project"), *_SHARED]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
