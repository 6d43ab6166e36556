"""Takes one route's messages to its recipients, and decides what to do about each failure."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from pillars.alerts import ledger, webhook
from pillars.alerts.digest import MOST_SINGLE_MESSAGES, Digest
from pillars.alerts.messages import Message
from pillars.alerts.routes import Route
from pillars.alerts.transports import Destination, Send
from pillars.alerts.webhook import NoAnswerError, SendError
from pillars.dbt.artifacts.values import Row
from pillars.text.clock import now

FAILURES_IN_A_ROW = 3
RETRIES = 2
LONGEST_WAIT_SECONDS = 60  # a longer one is left to later rounds
LONGEST_PAUSE_SECONDS = 3600

Result = TypeVar("Result")


@dataclass
class Receipt:
    """What came of one message or digest. It is recorded before the route's next one is sent."""

    entries: list[Row] = field(default_factory=list)
    delivered: list[Message] = field(default_factory=list)


@dataclass(eq=False)
class RouteSender:
    route: Route
    destination: Destination
    messages: Sequence[Message]
    earlier: ledger.Undelivered
    problem: str | None = None
    warnings: list[str] = field(default_factory=list)
    _failures: Counter[str] = field(default_factory=Counter)  # in a row, by recipient

    def deliver(self, deadline: float, stop: threading.Event) -> Iterator[Receipt]:
        if (until := self.earlier.paused_until) > now():
            if self.messages or self.earlier.missed:
                self.problem = f"it asked for a pause until {until:%H:%M:%S} UTC"
            return
        for batch, recipients, is_new in self._batches():
            reachable = [to for to in recipients if self._failures[to] < FAILURES_IN_A_ROW]
            if stop.is_set() or time.monotonic() > deadline:
                self.problem = self.problem or "there were too many messages for one round"
                return
            if reachable:
                errors = {to: self._send(batch, to, deadline, stop) for to in reachable}
                yield self._receipt(batch, errors, is_new)

    def _batches(self) -> Iterator[tuple[list[Message], list[str], bool]]:
        """The news, with what has failed before at the back. Then what a recipient has missed."""
        failed_at = self.earlier.failed_at
        news = sorted(
            self.messages, key=lambda m: failed_at.get((m.incident_id, m.event), datetime.min)
        )
        everyone = list(self.destination.recipients)
        yield from ((batch, everyone, True) for batch in self._bundled(news))
        superseded = {message.incident_id for message in news}
        for to in everyone:
            missed = self.earlier.missed.items()
            owed = [message for key, (message, by) in missed if to in by and key not in superseded]
            yield from ((batch, [to], False) for batch in self._bundled(owed))

    def _bundled(self, messages: list[Message]) -> list[list[Message]]:
        if self.destination.takes_digests and len(messages) > MOST_SINGLE_MESSAGES:
            return [messages]
        return [[message] for message in messages]

    def _send(
        self, batch: list[Message], to: str, deadline: float, stop: threading.Event
    ) -> SendError | None:
        send = self.destination.recipients[to]
        for retries_left in range(RETRIES, -1, -1):
            error = _within_the_timeout(send, batch[0] if len(batch) == 1 else Digest(batch))
            if error is None or error.wait is None or not retries_left:
                break
            longest = min(LONGEST_WAIT_SECONDS, deadline - time.monotonic())
            if error.wait > longest or stop.wait(error.wait):
                break
        if error and (error.wait is not None or isinstance(error, NoAnswerError)):
            self._failures[to] = FAILURES_IN_A_ROW
        else:
            self._failures[to] = self._failures[to] + 1 if error and error.is_down else 0
        return error

    def _receipt(
        self, batch: list[Message], errors: dict[str, SendError | None], is_new: bool
    ) -> Receipt:
        name, receipt = self.route.variable, Receipt()
        reached = {to for to, error in errors.items() if error is None}
        failures = {to: error for to, error in errors.items() if error}
        if is_new and not reached and self._is_hopeless(batch, list(failures.values())):
            self.warnings += [f"{name} has refused this for a day: {m.title}" for m in batch]
            return Receipt([ledger.delivered(name, message) for message in batch])
        for to, error in failures.items():
            self.problem = self._described(error, to)
            if error.wait and len(self.destination.recipients) == 1:
                receipt.entries.append(ledger.paused(name, min(error.wait, LONGEST_PAUSE_SECONDS)))
        for message in batch:
            if reached:
                receipt.delivered.append(message)
                receipt.entries += [ledger.delivered(name, message)] if is_new else []
                receipt.entries += self._who_lacks(message, reached, is_new)
            elif is_new and self._must_step_aside(message, list(failures.values())):
                receipt.entries.append(ledger.failed(name, message))
        return receipt

    def _who_lacks(self, message: Message, reached: set[str], is_new: bool) -> list[Row]:
        key, missed = message.incident_id, self.earlier.missed
        by = (frozenset(self.destination.recipients) if is_new else missed[key][1]) - reached
        if not by and key not in missed:
            return []
        missed[key] = message, by
        return [ledger.missed(self.route.variable, message, by)]

    def _must_step_aside(self, message: Message, errors: list[SendError]) -> bool:
        """A refusal holds nothing up, so it is noted once. Silence ends the route's round."""
        is_first = (message.incident_id, message.event) not in self.earlier.failed_at
        return is_first or any(isinstance(error, NoAnswerError) for error in errors)

    def _is_hopeless(self, batch: list[Message], errors: list[SendError]) -> bool:
        """Other messages lapse with their incident, but an ending would be tried for ever."""
        long_ago, failed_at = now() - ledger.PATIENCE, self.earlier.failed_at
        return all(error.is_for_good for error in errors) and all(
            failed_at.get((message.incident_id, "resolved"), datetime.max) < long_ago
            for message in batch
        )

    def _described(self, error: SendError, to: str) -> str:
        everyone = list(self.destination.recipients)
        place = f"for recipient {everyone.index(to) + 1} of {len(everyone)}, "
        return f"{place if len(everyone) > 1 else ''}{error}"


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """On a thread that the process need not wait for, as it must for an executor's."""
    future: Future[Result] = Future()

    def attempt() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return future


def _within_the_timeout(send: Send, message: Message | Digest) -> SendError | None:
    """A socket's timeout starts anew with every byte, so only a thread can be given up on."""
    answer = in_background(lambda: send(message))
    if not wait([answer], webhook.TIMEOUT_SECONDS).done:
        return NoAnswerError()
    error = answer.exception()
    if error is None or isinstance(error, SendError):
        return error
    return SendError(
        f"sending raised {type(error).__name__}", status=0
    )  # its text may hold the URL
