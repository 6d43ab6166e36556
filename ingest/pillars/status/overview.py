"""All that `pillars status` reads for its text."""

from collections.abc import Sequence
from dataclasses import dataclass

from pillars.dbt.options import DbtOptions
from pillars.history import open_state
from pillars.status.assets import Row
from pillars.status.evidence import tracer, with_rows
from pillars.status.incidents import asset_ids_of, read_incidents
from pillars.status.reading import read_checks, read_crash, read_status, selected, warn_if_replayed

# Selectors that stand for more assets than this get a table, not a page each.
MOST_EXPLAINED = 5


@dataclass(frozen=True)
class Overview:
    assets: Sequence[Row]  # those selected
    everything: Sequence[Row]
    is_explained: bool  # each asset gets a page, for which checks are read
    checks: Sequence[Row]
    incidents: Sequence[Row]  # those that concern the selected assets
    crash: Row | None


def read_overview(
    options: DbtOptions, selectors: Sequence[str] = (), explain: bool = True
) -> Overview:
    """Without `explain` only the assets and a crash are read."""
    with open_state(options) as history:
        everything = read_status(history)
        assets = selected(everything, selectors) if selectors else everything
        ids = {row["asset_id"] for row in assets}
        is_explained = explain and bool(selectors) and len(assets) <= MOST_EXPLAINED
        checks = read_checks(history, sorted(ids)) if is_explained else []
        incidents = [
            incident
            for incident in (read_incidents(history) if explain else [])
            if not selectors or not ids.isdisjoint(asset_ids_of(incident))
        ]
        if is_explained:
            traced = tracer(history, everything, incidents)
            incidents = list(map(traced, with_rows(history, incidents)))
        crash = read_crash(history)
    warn_if_replayed(everything)
    return Overview(assets, everything, is_explained, checks, incidents, crash)
