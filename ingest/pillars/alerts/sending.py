"""Serves all routes at once, and records each message before its route sends the next."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from pillars.alerts import ledger
from pillars.alerts.messages import Message
from pillars.alerts.route_sender import Receipt, RouteSender, in_background
from pillars.alerts.routes import Route
from pillars.alerts.termination import Termination
from pillars.dbt.artifacts.values import Row
from pillars.errors import PillarsError
from pillars.history import History

# Half of the claim's life, which leaves time for a last slow send and for recording.
SENDING_SECONDS = ledger.CLAIM_LASTS.total_seconds() / 2
# History is closed when no message has been answered for so long: dbt may need a DuckDB file.
IDLE_SECONDS = 0.25
# After a signal, how long the messages in flight may take. Schedulers kill a few seconds later.
GRACE_SECONDS = 2

Announce = Callable[[Route, Message], None]
OpenHistory = Callable[[], AbstractContextManager[History]]


class Sending:
    """Each message is sent on a thread. Only the caller's touches history or calls `announce`."""

    def __init__(
        self, senders: Sequence[RouteSender], open_history: OpenHistory, announce: Announce
    ) -> None:
        self.delivered = 0
        self._senders = senders
        self._open_history = open_history
        self._announce = announce
        self._connection = ExitStack()
        self._history: History | None = None
        self._in_flight: dict[Future[Receipt | None], RouteSender] = {}  # None when it is done
        self._unrecorded: list[Row] = []
        self._unannounced: list[tuple[Route, Message]] = []

    def run(self, token: str, entries: list[Row], termination: Termination) -> None:
        """Sends everything, records `entries` too, and gives up the claim whatever happens."""
        deadline, stop = time.monotonic() + SENDING_SECONDS, threading.Event()
        receipts = {sender: sender.deliver(deadline, stop) for sender in self._senders}
        ready = list(self._senders)
        with self._connection:
            try:
                while (ready or self._in_flight) and not termination.is_requested:
                    for one in ready:
                        self._in_flight[in_background(partial(next, receipts[one], None))] = one
                    ready = self._collect(IDLE_SECONDS, FIRST_COMPLETED)
                    if self._unrecorded:
                        self._record()
                    elif self._in_flight and not ready:
                        self._rest()
            finally:
                stop.set()
                self._collect(GRACE_SECONDS, ALL_COMPLETED)
                self._unrecorded += entries
                self._record(token)
        self._rest()

    def _collect(self, seconds: float, until: str) -> list[RouteSender]:
        """Waits for receipts, and returns the senders that may have more to send."""
        ready = []
        for future in wait(self._in_flight, seconds, until).done:
            sender = self._in_flight.pop(future)
            if error := future.exception():
                sender.problem = f"sending raised {type(error).__name__}"
            elif receipt := future.result():
                ready.append(sender)
                self._unrecorded += receipt.entries
                self._unannounced += [(sender.route, message) for message in receipt.delivered]
        return ready

    def _record(self, token: str | None = None) -> None:
        try:
            self._history = self._history or self._connection.enter_context(self._open_history())
            ledger.record(self._history, token, self._unrecorded)
        except PillarsError as error:
            self._rest()
            raise PillarsError(
                f"The last message could not be recorded, so it may be sent again: {error}"
            ) from error
        self._unrecorded = []

    def _rest(self) -> None:
        """Closes history, which the caller's `announce` may want to open itself."""
        self._connection.close()
        self._history = None
        news, self._unannounced = self._unannounced, []
        self.delivered += len(news)
        for route, message in news:
            self._announce(route, message)
