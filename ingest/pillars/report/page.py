"""Assembles one HTML file that needs nothing else."""

import base64
import hashlib
import json
import math
from datetime import date, datetime, time, timezone
from decimal import Decimal
from importlib.resources import files
from string import Template
from typing import Any

from pillars.text.terminal import plain

MAX_TEXT_LENGTH = 2000
STYLES = ("vendor/uplot/uPlot.min.css", "static/report.css")
SCRIPTS = (
    *("report", "format", "elements", "search", "plot", "charts", "segments", "lineage"),
    *("incidents", "overview", "coverage", "past", "answer", "asset", "exposure", "main"),
)


def render(content: dict[str, Any]) -> str:
    """Users' text enters the page only as JSON, from which the scripts make text nodes."""
    style = "".join(map(_read, STYLES))
    script = "\n".join(
        [
            f'"use strict";\n/* uPlot\n{_read("vendor/uplot/LICENSE")}*/',
            _read("vendor/uplot/uPlot.iife.min.js"),
            *(_read(f"static/{name}.js") for name in SCRIPTS),
        ]
    )
    data = json.dumps(_portable(content), separators=(",", ":"), ensure_ascii=False)
    return Template(_read("static/page.html")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}",
        style=style,
        script=script,
        # Without `<`, no text can close the element that holds the JSON.
        data=data.replace("<", "\\u003c"),
    )


def _portable(value: Any) -> Any:
    """The value in JSON's types. Times become epoch seconds, and empty fields are left out."""
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    if isinstance(value, str):
        text = plain(value)
        return text if len(text) <= MAX_TEXT_LENGTH else text[:MAX_TEXT_LENGTH] + "… (shortened)"
    if isinstance(value, float | Decimal):
        return _short(float(value))
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return round(moment.replace(tzinfo=timezone.utc).timestamp())
    return value


def _short(number: float) -> float | None:
    if not math.isfinite(number):
        return None
    if number.is_integer() or abs(number) >= 1e6:
        return round(number)
    return float(f"{number:.7g}")


def _read(path: str) -> str:
    return files("pillars.report").joinpath(path).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
