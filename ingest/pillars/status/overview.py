"""All that `pillars status` reads for its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pillars.dbt.options import DbtOptions
from pillars.history import History, open_state
from pillars.state.settings import Settings
from pillars.status.answer import Answer, Answers
from pillars.status.assets import Row
from pillars.status.days import Calendar, Days
from pillars.status.evidence import tracer, with_rows
from pillars.status.incidents import asset_ids_of, read_incidents
from pillars.status.reading import (
    read_bad_periods,
    read_checks,
    read_crash,
    read_exposures,
    read_status,
    selected,
    warn_if_replayed,
)
from pillars.text.clock import now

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
    # Which days can be used: of the assets that selectors chose by id, and of exposures by name.
    answers: Mapping[str, Answer]
    exposure_answers: Mapping[str, Answer]


def read_overview(
    options: DbtOptions, selectors: Sequence[str] = (), explain: bool = True
) -> Overview:
    """Without `explain` no checks or incidents are given."""
    with open_state(options) as history:
        everything = read_status(history)
        assets = selected(everything, selectors) if selectors else everything
        ids = {row["asset_id"] for row in assets}
        is_explained = explain and bool(selectors) and len(assets) <= MOST_EXPLAINED
        checks = read_checks(history, sorted(ids)) if is_explained else []
        all_open = read_incidents(history) if explain or selectors else []
        incidents = [
            incident
            for incident in (all_open if explain else [])
            if not selectors or not ids.isdisjoint(asset_ids_of(incident))
        ]
        of_assets, of_exposures = {}, {}
        if selectors:
            answers = read_answers(history, everything, all_open)
            of_assets = {asset_id: answers.of_asset(asset_id) for asset_id in ids}
            named = {s.strip("+") for s in selectors if s.lstrip("+").startswith("exposure:")}
            for row in read_exposures(history) if named else []:
                if f"exposure:{row['exposure_name']}" in named:
                    of_exposures[row["exposure_name"]] = answers.of_exposure(row)
        if is_explained:
            traced = tracer(history, everything, incidents)
            incidents = list(map(traced, with_rows(history, incidents)))
        crash = read_crash(history)
    warn_if_replayed(everything)
    return Overview(
        assets, everything, is_explained, checks, incidents, crash, of_assets, of_exposures
    )


def read_answers(history: History, status: Sequence[Row], incidents: Sequence[Row]) -> Answers:
    """`status` and `incidents` are all the rows of their views."""
    checks = f"""select asset_id, status, checked_at, age_minutes, max_event_time
        from {history.relation("pillars_checks")}"""
    as_of = status[0]["as_of"] if status else None
    calendar = Calendar(as_of or now(), Settings.from_variables("", history.variables).zone)
    return Answers(
        Days(status, history.rows(checks), read_bad_periods(history), calendar), incidents
    )


def read_exposure_answers(
    history: History, status: Sequence[Row], incidents: Sequence[Row]
) -> list[Row]:
    answers = read_answers(history, status, incidents)
    return [
        {
            "exposure_name": row["exposure_name"],
            "owner": row["owner"],
            "answer": answers.of_exposure(row).text,
        }
        for row in sorted(read_exposures(history), key=lambda row: row["exposure_name"])
    ]
