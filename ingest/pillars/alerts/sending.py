"""Serves all routes at once, and records each message before its route sends the next."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from queue import Empty, SimpleQueue

from pillars.alerts import ledger
from pillars.alerts.messages import Message
from pillars.alerts.route_sender import Receipt, RouteSender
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
    """Each sender has a thread. Only the caller's touches history or calls `announce`."""

    def __init__(
        self, senders: Sequence[RouteSender], open_history: OpenHistory, announce: Announce
    ) -> None:
        self.delivered = 0
        self._senders = senders
        self._open_history = open_history
        self._announce = announce
        self._connection = ExitStack()
        self._history: History | None = None
        self._stop = threading.Event()
        self._inbox: SimpleQueue[tuple[int, Receipt | None]] = SimpleQueue()  # None when done
        self._turns = [threading.Semaphore(0) for _ in senders]
        self._working = len(senders)
        self._unrecorded: list[Row] = []
        self._unannounced: list[tuple[Route, Message]] = []

    def run(self, token: str, entries: list[Row], termination: Termination) -> None:
        """Sends everything, records `entries` too, and gives up the claim whatever happens."""
        deadline = time.monotonic() + SENDING_SECONDS
        for number in range(len(self._senders)):
            threading.Thread(target=self._serve, args=(number, deadline), daemon=True).start()
        with self._connection:
            try:
                waiting: list[int] = []
                while self._working and not termination.is_requested:
                    for number in waiting:
                        self._turns[number].release()
                    waiting = self._take_receipts()
            finally:
                self._wind_down()
                self._unrecorded += entries
                self._record(token)
        self._rest()

    def _serve(self, number: int, deadline: float) -> None:
        sender = self._senders[number]
        try:
            for receipt in sender.deliver(deadline, self._stop):
                self._inbox.put((number, receipt))
                self._turns[number].acquire()
        except Exception as error:
            sender.problem = f"sending raised {type(error).__name__}"
        self._inbox.put((number, None))

    def _take_receipts(self) -> list[int]:
        waiting = self._collect(IDLE_SECONDS)
        if self._unrecorded:
            self._record()
        elif not waiting and self._working:
            self._rest()
        return waiting

    def _collect(self, seconds: float) -> list[int]:
        """Waits for a receipt, and takes all that have come. Returns their senders' numbers."""
        waiting: list[int] = []
        with suppress(Empty):
            while self._working:
                number, receipt = self._inbox.get(timeout=0 if waiting else seconds)
                if receipt is None:
                    self._working -= 1
                    continue
                waiting.append(number)
                self._unrecorded += receipt.entries
                self._unannounced += [(self._senders[number].route, m) for m in receipt.delivered]
        return waiting

    def _wind_down(self) -> None:
        self._stop.set()
        for turn in self._turns:
            turn.release(2)  # for a receipt that waits, and for one that is yet to come
        end = time.monotonic() + GRACE_SECONDS
        while self._working and (left := end - time.monotonic()) > 0:
            self._collect(left)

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
