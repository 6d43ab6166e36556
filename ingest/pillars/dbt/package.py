"""The dbt package's own files, so that a rule which SQL and Python both need is written once."""

import datetime
import json
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from pillars.errors import PillarsError

_IN_A_WHEEL = Path(__file__).with_name("package_files")
FOLDER = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[3]
_MACRO = re.compile(r"\{%-? macro (\w+)\(.*?\{%-? endmacro -?%\}", re.DOTALL)
_ALL_FILES = "**/*.sql"


class _Returned(BaseException):
    """As in dbt, `return()` raises. For an Exception, Jinja would first rewrite the traceback."""


def call_macro(file: str, name: str, *arguments: object, adapter_type: str = "default") -> Any:
    """Run a macro of macros/`file`."""
    return _call(_sources(file)[name], Context(adapter_type), *arguments)


@cache
def dialect(adapter_type: str) -> dict[str, Any]:
    """The fragments of SQL that macros/dialect/dialect.sql describes."""
    return dict(call_macro("dialect/dialect.sql", "_dialect", adapter_type=adapter_type))


def adapters() -> list[str]:
    """Those for which the package has a dialect. The command has a writer for each."""
    names = (name.partition("__") for name in _sources(_ALL_FILES))
    return sorted(
        {adapter for adapter, _, name in names if name == "pillars_dialect"} - {"default"}
    )


class Context:
    """As much of dbt's context as the shared macros use, and any further `names`."""

    def __init__(self, adapter_type: str, **names: object) -> None:
        self._adapter_type = adapter_type
        self.adapter = SimpleNamespace(type=lambda: adapter_type, dispatch=self._dispatch)
        self.names = names | {
            "pillars": self,
            "adapter": self.adapter,
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            "modules": SimpleNamespace(re=re, datetime=datetime),
            "return": _return,
            "tojson": json.dumps,
            "zip": zip,
        }

    def __getitem__(self, macro: str) -> Callable[..., Any]:
        return partial(_call, _sources(_ALL_FILES)[macro], self)

    def render(self, source: str, **names: object) -> str:
        return str(_compiled(source).render(self.names | names))

    def _dispatch(self, macro: str, _package: str) -> Callable[..., Any]:
        own = f"{self._adapter_type}__{macro}"
        return self[own if own in _sources(_ALL_FILES) else f"default__{macro}"]


def _call(macro: tuple[str, str], context: Context, /, *arguments: object, **named: object) -> Any:
    name, source = macro
    try:
        call = f"{source}{{{{ {name}(*_arguments, **_named) }}}}"
        return context.render(call, _arguments=arguments, _named=named)
    except _Returned as returned:
        return returned.args[0]


def _return(value: object) -> NoReturn:
    raise _Returned(value)


def _refuse(message: str) -> NoReturn:
    raise PillarsError(message)


@cache
def _sources(pattern: str) -> dict[str, tuple[str, str]]:
    """The name and the text of each macro in these files."""
    texts = (file.read_text(encoding="utf-8") for file in (FOLDER / "macros").glob(pattern))
    return {match[1]: (match[1], match[0]) for text in texts for match in _MACRO.finditer(text)}


@cache
def _compiled(source: str) -> Any:
    from jinja2 import Environment

    return Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]).from_string(source)
