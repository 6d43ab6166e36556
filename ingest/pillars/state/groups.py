"""Keeps a private group's identity when checks begin to name it by a digest.

There is no key for digests before the first ingest. A group then has a number, and a value no name.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pillars.dbt.artifacts.values import NUMBERED_GROUP
from pillars.state.model import Finding

_DIGESTED_GROUP = re.compile(r"#[\da-f]{12}")


def first_names(earlier: Sequence[Finding], found: Sequence[Finding]) -> dict[str, str]:
    """By digest, what the earlier findings called the same. The worst is paired with the worst."""
    names: dict[str, str] = {}
    unnamed = (one for one in earlier if NUMBERED_GROUP.match(one.partition) or not one.subject)
    named = [one for one in found if one.subject or _DIGESTED_GROUP.fullmatch(one.partition)]
    for old in sorted(unnamed if named else (), key=lambda one: -(one.size or 0)):
        alike = [one for one in named if (one.symptom, one.metric) == (old.symptom, old.metric)]
        alike.sort(key=lambda one: (one.period != old.period, -(one.size or 0)))
        if NUMBERED_GROUP.match(old.partition) and old.partition not in names.values():
            groups = [one.partition for one in alike if _DIGESTED_GROUP.fullmatch(one.partition)]
            names |= dict.fromkeys([g for g in groups if g not in names][:1], old.partition)
        if alike and alike[0].subject and not old.subject:
            names |= dict.fromkeys(alike[0].subject.split(","), "")
    return names


def under_names(finding: Finding, names: Mapping[str, str]) -> Finding:
    subjects = dict.fromkeys(names.get(one, one) for one in finding.subject.split(","))
    partition = names.get(finding.partition, finding.partition)
    return replace(finding, partition=partition, subject=",".join(subjects))
