"""All that state keeps between events.

History caches it, and `prune` stores its entries as the opening balance, which every later release
must read: add fields with defaults, and rename none.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from mashumaro.codecs.basic import BasicDecoder, BasicEncoder
from mashumaro.dialect import Dialect

from pillars.state.builds import BuildRecord
from pillars.state.crashes import Crash
from pillars.state.model import ALWAYS, Acceptance, Acknowledgement, Asset, BadRows, Check, Incident
from pillars.state.run_log import Pipeline
from pillars.state.verdicts import CheckRecord

# Raise it with any change to the rules, so that each history works its state out again.
RULES_VERSION = 4


@dataclass
class Memory:
    until: datetime = ALWAYS  # the time of the last event
    defined_at: datetime = ALWAYS  # of the last manifest
    assets: dict[str, Asset] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)  # by dbt's id
    builds: dict[str, BuildRecord] = field(default_factory=dict)  # by asset
    verdicts: dict[str, CheckRecord] = field(default_factory=dict)  # by check
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    acceptances: dict[str, list[Acceptance]] = field(default_factory=dict)  # by asset
    bad_rows: dict[str, BadRows] = field(default_factory=dict)  # by fault
    incidents: dict[str, Incident] = field(default_factory=dict)  # that are open
    acknowledgements: dict[str, list[Acknowledgement]] = field(default_factory=dict)  # by incident
    ended_ids: dict[str, list[str]] = field(default_factory=dict)  # the last few of each root
    # By a fault's subject: when it was last fixed, and in which incident.
    recoveries: dict[str, tuple[datetime, str]] = field(default_factory=dict)
    crashes: dict[str, Crash] = field(default_factory=dict)  # by what dbt was told to select


class _WithoutNulls(Dialect):
    omit_default = True


def as_plain(memory: Memory) -> dict[str, Any]:
    """As JSON would hold it."""
    return dict(_encoder().encode(memory))


def from_plain(plain: Mapping[str, Any]) -> Memory:
    return _decoder().decode(plain)


def with_new_ids(memory: Memory, new_ids: Mapping[str, str]) -> Memory:
    """Also within the ids of checks and faults, which are made of their assets'."""
    longest_first = sorted(new_ids, key=len, reverse=True)
    old_id = re.compile(rf"({'|'.join(map(re.escape, longest_first))})(?![\w.])")

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {renamed(key): renamed(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(renamed, value))
        return old_id.sub(lambda id_: new_ids[id_[1]], value) if isinstance(value, str) else value

    return from_plain(renamed(as_plain(memory)))


@cache
def _encoder() -> BasicEncoder[Memory]:
    return BasicEncoder(Memory, default_dialect=_WithoutNulls)


@cache
def _decoder() -> BasicDecoder[Memory]:
    return BasicDecoder(Memory)
