"""Read pillars.yml: which incidents go where.

Someone will paste a URL into this file by mistake, so errors repeat only plain words from it.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pillars.alerts.situation import Situation
from pillars.errors import PillarsError
from pillars.status.assets import Row
from pillars.status.incidents import PILLARS

MAX_BYTES = 200_000
DESTINATIONS = ("url_env", "webhook_env")
CHOICES = {
    "owner": (),
    "tag": (),
    "pillar": PILLARS,
    "severity": ("error", "warn"),
    "error_class": (
        "permissions",
        "connection",
        "timeout",
        "resources",
        "missing_relation",
        "missing_column",
        "sql",
        "python",
        "compilation",
    ),
}

Filters = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Route:
    """One destination, known by the name of the variable that holds its URL."""

    variable: str
    is_webhook: bool
    alternatives: tuple[Filters, ...] = ({},)

    def wants(self, incident: Row, situation: Situation) -> bool:
        return any(_matches(filters, incident, situation) for filters in self.alternatives)

    @property
    def owners(self) -> set[str]:
        return {owner for filters in self.alternatives for owner in filters.get("owner", ())}

    def unknown_labels(self, situation: Situation) -> list[tuple[str, str]]:
        """Owners and tags that nothing has. A misspelt one would silence the route unnoticed."""
        wanted = {
            (key, value)
            for filters in self.alternatives
            for key in ("owner", "tag")
            for value in filters.get(key, ())
        }
        return sorted(wanted - situation.labels)


def _matches(filters: Filters, incident: Row, situation: Situation) -> bool:
    def allows(key: str, *values: str | None) -> bool:
        return key not in filters or any(
            value is not None and value.casefold() in filters[key] for value in values
        )

    return all(allows(key, incident[key]) for key in ("pillar", "severity", "error_class")) and any(
        allows("owner", *party.owners) and allows("tag", *party.tags)
        for party in situation.parties_to(incident)
    )


def read_routes(path: Path) -> list[Route]:
    settings = _load(path)
    if not isinstance(settings, dict) or not isinstance(settings.get("routes"), list):
        raise PillarsError(f"{path} needs a list under `routes:`.")
    _refuse_unknown_keys(settings, ("routes",), str(path))
    if not settings["routes"]:
        raise PillarsError(f"{path} lists no routes.")

    routes: dict[str, Route] = {}
    for number, entry in enumerate(settings["routes"], start=1):
        place = f"Route {number} in {path}"
        route = _route(entry, place)
        if earlier := routes.get(route.variable):
            if earlier.is_webhook != route.is_webhook:
                raise PillarsError(f"{place} uses one variable as both url_env and webhook_env.")
            alternatives = earlier.alternatives + route.alternatives
            route = Route(route.variable, route.is_webhook, alternatives)
        routes[route.variable] = route
    return list(routes.values())


class _Loader(yaml.BaseLoader):
    """Every scalar is text (an owner may be called `no`), and a key cannot be given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise PillarsError(
                f"The file of routes repeats a key in the block that starts on line "
                f"{node.start_mark.line + 1}; give several values as a list, such as [a, b]."
            )
        return mapping


def _load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PillarsError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        # Text copied from a web page may be spaced with these.
        return yaml.load(text.replace("\N{NO-BREAK SPACE}", " "), _Loader)
    except FileNotFoundError:
        raise PillarsError(f"{path} does not exist; it must list the alert routes.") from None
    except OSError as error:
        raise PillarsError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise PillarsError(
            f"{path} is not valid YAML{line}; indent with spaces, and quote text such as '@team'."
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise PillarsError(f"{path} is not plain text; save it as UTF-8.") from None
    except RecursionError:
        raise PillarsError(f"{path} is nested too deeply.") from None


def _route(entry: Any, place: str) -> Route:
    if not isinstance(entry, dict):
        raise PillarsError(f"{place} must be a mapping, such as `url_env: SLACK_URL`.")
    _refuse_unknown_keys(entry, (*DESTINATIONS, *CHOICES), place)
    given = [key for key in DESTINATIONS if key in entry]
    if len(given) != 1:
        raise PillarsError(f"{place} needs exactly one of url_env and webhook_env.")
    variable = entry[given[0]]
    if not isinstance(variable, str) or not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
        raise PillarsError(
            f"{place}: {given[0]} takes the name of an environment variable, in capitals, "
            "such as SLACK_URL, and never the URL itself."
        )
    filters = {key: _values(key, entry[key], place) for key in CHOICES if key in entry}
    return Route(variable, given[0] == "webhook_env", (filters,))


def _values(key: str, given: Any, place: str) -> frozenset[str]:
    values = given if isinstance(given, list) else [given]
    if not values or not all(isinstance(value, str) and value.strip() for value in values):
        raise PillarsError(f"{place}: {key} takes a word or a list of words.")
    folded = frozenset(value.strip().casefold() for value in values)
    if CHOICES[key] and not folded <= set(CHOICES[key]):
        raise PillarsError(f"{place}: {key} takes one or a list of {', '.join(CHOICES[key])}.")
    return folded


def _refuse_unknown_keys(mapping: dict[str, Any], known: tuple[str, ...], place: str) -> None:
    for key in mapping:
        if key not in known:
            named = f"the unknown key `{key}`" if key.isidentifier() else "an unknown key"
            raise PillarsError(f"{place} has {named}; it takes {', '.join(known)}.")
