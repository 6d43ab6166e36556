"""Reads from dbt.log what the artifacts leave out: crashes, broken sources and earlier runs."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from pillars.dbt.artifacts.values import mapping
from pillars.text.terminal import plain

_TAIL_BYTES = 12_000_000  # dbt starts a new file at 10 MB
_NEW_INVOCATION = re.compile(r"={20} \S+ \| \S+ ={20}|Running with dbt=")
# As dbt 1.x says it at the start of a run, and v2 at the end.
_TARGET = re.compile(r"(?:threads \(target=|\nFinished '.* for target )'(.+?)'")
# The start of an entry in the formats json, debug and text.
_ENTRY = re.compile(r'(?m)^(?=\{"|={30} )|^\d\d:\d\d:\d\d(?:\.\d+ \[[^\]]*\] \[[^\]]*\]:)? ')
_LEVEL = re.compile(r"^\[(?:ERROR|WARNING)\]: ")  # as dbt writes it from 1.12
_CRASH = "Encountered an error:"
# The line with which an invocation begins in the formats debug and json, with its id and its time.
_OPENING = re.compile(r'(?m)^(?:\S*={30} .*|\{".*"msg": "Running with dbt=.*)$')
_ID, _TIME = re.compile(r"[\da-f]{8}-[\da-f-]{27}"), re.compile(r"\d\d:\d\d:\d\d\.\d{6}")
_RAN = re.compile(r'Writing runtime sql for node \\?"([^"\\]+)')


@dataclass(frozen=True)
class Invocation:
    invocation_id: str
    target: str | None
    node_ids: list[str]  # those that it ran
    began: datetime


class Log:
    def __init__(self, path: Path) -> None:
        self._text = ""
        with suppress(OSError), path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            self._text = file.read().decode(errors="replace")

    def messages(self, invocation_id: str | None = None) -> list[str]:
        """Those of one invocation, or else of the last. The format `text` names none."""
        entries = _ENTRY.split(plain(self._text[self._span(invocation_id)]))
        return [_message(entry) for entry in entries if entry.strip()]

    def target(self, invocation_id: str) -> str | None:
        span = self._span(invocation_id)
        match = _TARGET.search(self._text, span.start, span.stop)
        return match[1] if match else None

    def invocations_before(self, invocation_id: str, began: datetime) -> Iterator[Invocation]:
        """The latest first. A log has no dates, so each is taken to be within a day of the next."""
        openings = list(_OPENING.finditer(self._text, 0, self._span(invocation_id).stop))
        for earlier, later in reversed(list(pairwise(openings))):
            own_id, since, until = (
                _ID.search(earlier[0]),
                *(_TIME.search(o[0]) for o in (earlier, later)),
            )
            if not (own_id and since and until):
                return
            start, end = (datetime.strptime(time[0], "%H:%M:%S.%f") for time in (since, until))
            began -= (end - start) % timedelta(days=1)
            node_ids = _RAN.findall(self._text, earlier.end(), later.start())
            yield Invocation(own_id[0], self.target(own_id[0]), node_ids, began)

    def _span(self, invocation_id: str | None) -> slice:
        if invocation_id:
            start = self._text.find(invocation_id)
            if start < 0:
                return slice(0, 0)
        else:
            start = max(
                (match.start() for match in _NEW_INVOCATION.finditer(self._text)), default=0
            )
        start = self._text.rfind("\n", 0, start) + 1
        # Its own heading and greeting come first.
        own = self._text.find("\n", self._text.find("\n", start) + 1)
        following = _NEW_INVOCATION.search(self._text, own) if invocation_id and own > 0 else None
        return slice(start, following.start() if following else len(self._text))


def cause_of_crash(messages: list[str]) -> str | None:
    causes = [text.removeprefix(_CRASH).strip() for text in messages if text.startswith(_CRASH)]
    return next(filter(None, reversed(causes)), None)


def ending(messages: list[str]) -> tuple[str, bool]:
    """The command and whether it succeeded. One that was killed does not say."""
    for text in reversed(messages):
        if match := re.match(r"Command `.*?(\S+)` (succeeded|failed) at ", text):
            return match[1], match[2] == "succeeded"
    return "unknown", False


def sources_begun(messages: list[str]) -> set[str]:
    """As `raw.orders`."""
    starts = (re.search(r"START freshness of (.+?) \.*\s*\[RUN\]", text) for text in messages)
    return {start[1] for start in starts if start}


def source_errors(messages: list[str]) -> dict[str, str]:
    """By the name of the source's table, which is all that dbt gives. A shared name has none."""
    errors: dict[str, set[str]] = {}
    for text in messages:
        if heading := re.match(r"\w+ Error in source (.+?) \(", text):
            errors.setdefault(heading[1], set()).add(text)
    return {table: texts.pop() for table, texts in errors.items() if len(texts) == 1}


def _message(entry: str) -> str:
    if entry.startswith('{"'):
        with suppress(ValueError, RecursionError):
            entry = plain(str(mapping(json.loads(entry).get("info")).get("msg")))
    return _LEVEL.sub("", entry.strip())
