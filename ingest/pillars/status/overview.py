"""All that `pillars status` reads for its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pillars.dbt.options import DbtOptions
from pillars.history import History, open_state
from pillars.history.node_changes import stored_nodes
from pillars.state.settings import Settings
from pillars.status.answer import Answer, Answers
from pillars.status.assets import Row
from pillars.status.days import DAY, Calendar, Days, is_late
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
    is_explained: bool  # each asset gets a page
    checks: Sequence[Row]
    incidents: Sequence[Row]  # those that concern the selected assets
    crash: Row | None
    # Which days can be used: of the assets that selectors chose by id, and of exposures by name.
    answers: Mapping[str, Answer]
    exposure_answers: Mapping[str, Answer]


def read_overview(
    options: DbtOptions, selectors: Sequence[str] = (), explain: bool = True
) -> Overview:
    """With neither selectors nor `explain`, only the assets and a crash are read."""
    with open_state(options) as history:
        everything = read_status(history)
        assets = selected(everything, selectors) if selectors else everything
        ids = {row["asset_id"] for row in assets}
        is_explained = explain and bool(selectors) and len(assets) <= MOST_EXPLAINED
        all_open = read_incidents(history) if explain or selectors else []
        incidents = [i for i in all_open if not selectors or not ids.isdisjoint(asset_ids_of(i))]
        checks, of_assets, of_exposures = [], {}, {}
        if selectors:
            all_checks = read_checks(history)
            checks = [check for check in all_checks if check["asset_id"] in ids]
            answers = read_answers(history, everything, all_checks, all_open)
            of_assets = {asset_id: answers.of_asset(asset_id) for asset_id in ids}
            for row in read_exposures(history) if "exposure:" in " ".join(selectors) else []:
                if f"exposure:{row['exposure_name']}" in (name.strip("+") for name in selectors):
                    of_exposures[row["exposure_name"]] = answers.of_exposure(row)
        if is_explained:
            traced = tracer(history, everything, incidents)
            incidents = list(map(traced, with_rows(history, incidents)))
        crash = read_crash(history)
    warn_if_replayed(everything)
    return Overview(
        assets, everything, is_explained, checks, incidents, crash, of_assets, of_exposures
    )


def read_answers(
    history: History, status: Sequence[Row], checks: Sequence[Row], incidents: Sequence[Row]
) -> Answers:
    """Each argument has all the rows of its view."""
    as_of = status[0]["as_of"] if status else None
    calendar = Calendar(as_of or now(), Settings.from_variables("", history.variables).zone)
    checks = [check for check in checks if not is_late(check)] + _late_checks(history, checks)
    return Answers(Days(status, checks, read_bad_periods(history), calendar), incidents)


def _late_checks(history: History, checks: Sequence[Row]) -> list[Row]:
    """Each with what tells how much of its table is missing."""
    if not (late := list(filter(is_late, checks))):
        return []
    nodes = stored_nodes(history, "node_id, partition_by")
    # `reconciles` also passes if both of its tables are short.
    rows = history.rows(f"""
        select asset_id, max(period_start) as period_start
        from {history.relation("pillars_anomalies")}
        where metric = 'row_count' and status = 'pass' and partition_key is null
            and test_name <> 'pillars.reconciles'
            and period_start >= {history.literal(min(c["max_event_time"] for c in late) - 2 * DAY)}
        group by asset_id""")
    full = {row["asset_id"]: row["period_start"] for row in rows}
    return [
        nodes.get(check["node_id"], {}) | check | {"last_full_period": full.get(check["asset_id"])}
        for check in late
    ]


def read_exposure_answers(
    history: History, status: Sequence[Row], incidents: Sequence[Row]
) -> list[Row]:
    answers = read_answers(history, status, read_checks(history), incidents)
    return [
        {
            "exposure_name": row["exposure_name"],
            "owner": row["owner"],
            "answer": answers.of_exposure(row).text,
        }
        for row in sorted(read_exposures(history), key=lambda row: row["exposure_name"])
    ]
