"""When an open incident is worth announcing again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pillars.state.model import Fault, FaultKind, Incident, has_doubled

# A few rows in a thousand that become a few more are no news.
_LEAST_SIZE = 0.05


class _Measure(NamedTuple):
    fault: Fault
    kind: str
    size: float | None
    sentence: str
    partition: str


def look_for_news(incident: Incident, faults: Sequence[Fault], causes: set[str]) -> None:
    """Another kind of finding on the table that is to blame, or one that has doubled.

    `causes` are the ids of the faults that no open fault explains.
    """
    is_first_look = not incident.sizes
    largest: dict[str, _Measure] = {}
    for measure in (measure for fault in faults for measure in _measures(fault)):
        key = f"{measure.fault.asset_id}|{measure.kind}"
        largest[key] = max(largest.get(key, measure), measure, key=lambda one: one.size or 0)
    news, sizes = None, dict(incident.sizes)
    for key, measure in largest.items():
        fault = measure.fault
        is_news = (
            not is_first_look and fault.fault_id in causes and _is_news(incident, key, measure)
        )
        if is_news:
            news = news or (fault.fault_id, measure.sentence)
        if is_news or incident.sizes.get(key) is None:
            sizes[key] = measure.size
    incident.sizes = sizes
    if news:
        incident.revision, incident.news = incident.revision + 1, news


def _is_news(incident: Incident, key: str, measure: _Measure) -> bool:
    fault, size = measure.fault, measure.size
    if key in incident.sizes:
        return has_doubled(size, incident.sizes[key]) and (size or 0) >= _LEAST_SIZE
    # A check's first look since the incident opened is one more view of what was announced.
    has_looked_before = fault.good_until >= incident.opened_at or any(
        known.startswith(f"{fault.asset_id}|{_check_of(fault)}|") for known in incident.sizes
    )
    is_part_of_known = key.replace(f"|{measure.partition}|", "||") in incident.sizes
    is_blamed = not incident.is_explained(fault)
    return has_looked_before and is_blamed and not (measure.partition and is_part_of_known)


def _measures(fault: Fault) -> Iterator[_Measure]:
    for finding in fault.findings:
        for kind in finding.kinds if finding.metric else ():
            kind = f"{_check_of(fault)}|{kind}"
            yield _Measure(fault, kind, finding.size, finding.sentence, finding.partition)
    if fault.kind in (FaultKind.ROWS, FaultKind.UNCHECKED) and not fault.findings:
        yield _Measure(fault, f"{_check_of(fault)}|{fault.kind}", fault.failures, fault.detail, "")


def _check_of(fault: Fault) -> str:
    return fault.check.check_id if fault.check else ""
