"""One round of `pillars alert`: read history, plan each route's messages, and send them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from os import PathLike
from pathlib import Path

from pillars.alerts import ledger
from pillars.alerts.next_look import NextLook
from pillars.alerts.plan import Plan, Told, plan_route
from pillars.alerts.route_sender import RouteSender
from pillars.alerts.routes import Route, read_routes
from pillars.alerts.sending import Announce, Sending
from pillars.alerts.situation import Situation
from pillars.alerts.termination import Termination
from pillars.alerts.transports import Destination, connect
from pillars.alerts.webhook import SendError
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History, open_history, open_state
from pillars.status.evidence import tracer
from pillars.status.incidents import read_accepted, read_endings, read_for_alerts
from pillars.status.overview import read_exposure_answers
from pillars.status.reading import read_exposures, read_status, warn_if_replayed
from pillars.text.clock import now

# Stands in for the routes in a dry run without pillars.yml.
EVERYTHING = Route("a route without filters", is_webhook=True)


@dataclass
class Round:
    messages: int = 0
    open_incidents: int = 0
    warnings: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by route
    is_taken: bool = False  # another process is sending
    next_look: datetime | None = None  # set if `recheck` spared this round the reading of history

    @property
    def failed_routes(self) -> str:
        return ", or to ".join(f"{route} ({why})" for route, why in self.problems.items())

    def raise_for_problems(self) -> None:
        if self.problems:
            raise PillarsError(f"Could not send to {self.failed_routes}; the next run tries again.")


def send_alerts(
    options: DbtOptions,
    config: PathLike[str] | str | None = None,
    dry_run: bool = False,
    report_url: str | None = None,
    on_message: Announce | None = None,
    recheck: str | None = None,
) -> Round:
    """Tell each route what it has not heard yet. One that fails does not stop the others."""
    if report_url and not re.match(r"https?://\S+$", report_url):
        raise PillarsError("--report-url takes the http or https address of the report's page.")
    outcome = Round()
    announce = on_message or (lambda route, message: None)
    path = Path(config) if config else options.project_folder / "pillars.yml"
    destinations: dict[str, Destination] = {}
    if dry_run and not config and not path.exists():
        routes = [EVERYTHING]
        outcome.warnings.append(f"There is no {path} yet, so a real run would send nothing.")
    else:
        routes = read_routes(path)
        for route in routes:
            try:
                destinations[route.variable] = connect(route)
            except SendError as error:
                outcome.problems[route.variable] = str(error)
    usable = [route for route in routes if dry_run or route.variable in destinations]
    look = NextLook(options, path, recheck) if recheck and not dry_run else None
    if look and (time := look.saved()):
        outcome.next_look = time
        return outcome

    def plan_all(history: History, told: dict[str, Told]) -> tuple[Situation, dict[str, Plan]]:
        situation = read_situation(history, routes, told, report_url)
        return situation, {
            to.variable: plan_route(to, situation, told[to.variable]) for to in usable
        }

    with ExitStack() as until_recorded:
        with open_state(options) as history:
            # First, so that a deadline which passes during this round is not missed.
            next_time = look.work_out(history) if look else now()
            told = ledger.read(history)
            situation, plans = plan_all(history, told)
            token = None
            undelivered = ledger.read_undelivered(history)
            is_due = any(not plans[name].is_empty or undelivered[name].missed for name in plans)
            if is_due and not dry_run:
                termination = until_recorded.enter_context(Termination())
                token = ledger.claim(history)
                outcome.is_taken = token is None
                # Another process may have come and gone since the ledger was read.
                latest, undelivered = ledger.read(history), ledger.read_undelivered(history)
                if token and any(latest[name] != told[name] for name in plans):
                    situation, plans = plan_all(history, latest)

        outcome.open_incidents = len(situation.incidents)
        outcome.warnings += _blind_spots(routes, situation)
        if dry_run:
            for plan in plans.values():
                outcome.messages += len(plan.messages)
                for message in plan.messages:
                    announce(plan.route, message)
        elif token:
            entries = [entry for plan in plans.values() for entry in ledger.silent_changes(plan)]
            senders = [
                RouteSender(plan.route, destinations[name], plan.messages, undelivered[name])
                for name, plan in plans.items()
            ]
            sending = Sending(senders, partial(open_history, options), announce)
            sending.run(token, entries, termination)
            outcome.messages = sending.delivered
            outcome.warnings += [warning for sender in senders for warning in sender.warnings]
            outcome.problems |= {one.route.variable: one.problem for one in senders if one.problem}
    if look and not outcome.problems and not outcome.is_taken:
        look.save(next_time)
    return outcome


def read_situation(
    history: History,
    routes: Sequence[Route],
    told: dict[str, Told],
    report_url: str | None,
) -> Situation:
    """Reads no view that this round can do without."""
    status = read_status(history)
    warn_if_replayed(status)
    incidents = read_for_alerts(history)
    announced = {
        subject.incident_id
        for route in routes
        for message in told[route.variable].open
        for subject in message.subjects
    }
    return Situation(
        history.project_name,
        now(),
        status,
        incidents,
        read_exposures(history) if any(route.owners for route in routes) else [],
        cache(partial(read_endings, history, announced)),
        cache(partial(read_accepted, history)),
        tracer(history, status, incidents),
        report_url,
        cache(partial(read_exposure_answers, history, status, incidents)),
    )


def _blind_spots(routes: Sequence[Route], situation: Situation) -> Iterator[str]:
    for route in routes:
        for key, value in route.unknown_labels(situation):
            yield f"{route.variable} asks for the {key} `{value}`, which no asset has."
    for incident in situation.incidents:
        if not incident["is_muted"] and not any(to.wants(incident, situation) for to in routes):
            name = incident["root_cause_asset_name"]
            yield f"No route takes the {incident['pillar']} incident of {name}."
