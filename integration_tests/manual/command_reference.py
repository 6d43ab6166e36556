"""Writes docs/commands.md from the commands' own help: `make docs`."""

import inspect
from enum import Enum
from pathlib import Path

import typer.main

from pillars.cli.app import app
from pillars.cli.options import SELECTOR_HELP

PAGE = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
_LINKED = {SELECTOR_HELP: "[Which assets](status.md#selectors). Default: all."}


def reference():
    group = typer.main.get_command(app)
    commands = group.commands
    # An option that every command has is listed once.
    lines = [[_line(parameter) for parameter in command.params] for command in commands.values()]
    shared = [line for line in lines[0] if all(line in others for others in lines)]
    parts = [
        "# Commands",
        "<!-- `make docs` writes this page from ingest/pillars/cli/. -->",
        inspect.cleandoc(group.help).partition("\n\n")[2],
        "\n".join(map(_line, group.params)),
        "Every command takes `--help` and these options.",
        "\n".join(shared),
    ]
    for (name, command), all_lines in zip(commands.items(), lines, strict=True):
        own = "\n".join(line for line in all_lines if line not in shared)
        parts += [f"## `pillars {name}`", inspect.cleandoc(command.help), own]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
        usage = name if parameter.required else f"[{name}]"
        text = _LINKED.get(parameter.help, parameter.help)
        return f"- `{usage}{'...' if parameter.nargs == -1 else ''}`: {text}"
    facts, default = [parameter.help], parameter.default
    if parameter.required:
        facts.append("Required.")
    elif default is not None and not parameter.is_flag:
        facts.append(f"Default: `{default.value if isinstance(default, Enum) else default}`.")
    if variables := parameter.envvar:
        names = [variables] if isinstance(variables, str) else variables
        facts.append(f"Or set {' or '.join(f'`{name}`' for name in names)}.")
    usage = ", ".join(parameter.opts)
    if isinstance(default, Enum):
        usage += " " + "|".join(choice.value for choice in type(default))
    elif not parameter.is_flag:
        usage += f" {parameter.metavar or parameter.name.rpartition('_')[2].upper()}"
    return f"- `{usage}`: {' '.join(facts)}"


if __name__ == "__main__":
    PAGE.write_text(reference())
