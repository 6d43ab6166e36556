"""Rounds of sending, to receivers on loopback, with the ledger in a database in memory."""

import os
import signal
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from email.utils import formatdate
from time import monotonic, time
from types import SimpleNamespace

import apprise
import duckdb
import pytest

from harness import receivers
from harness.status_rows import broken, incident, situation
from pillars.alerts import route_sender, webhook
from pillars.alerts.endings import Ending
from pillars.alerts.ledger import read_undelivered
from pillars.alerts.messages import announcement, closing
from pillars.alerts.route_sender import RouteSender
from pillars.alerts.routes import Route
from pillars.alerts.sending import Sending
from pillars.alerts.termination import Termination
from pillars.alerts.transports import connect
from pillars.errors import PillarsError
from pillars.history import layout
from pillars.text.clock import now

COLUMNS = ("route", "incident_key", "event", "sent_at", "incident", "incident_id")


def opened(name, state="failed"):
    current = situation(incident(broken(name, "quality", state)))
    return announcement("opened", name, current.incidents, current)


def resolved(name):
    return closing(opened(name), Ending("fixed"), situation())


class Ledger:
    def __init__(self, monkeypatch):
        self.monkeypatch, self.is_locked = monkeypatch, False
        self.database = duckdb.connect()
        types = (f"{name} {'timestamp' if name == 'sent_at' else 'text'}" for name in COLUMNS)
        self.database.execute(f"create table {layout.ALERTS} ({', '.join(types)})")

    relation, exclusively = str, nullcontext

    def literal(self, moment):
        return f"timestamp '{moment}'"

    def rows(self, sql):
        cursor = self.database.cursor().execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def append(self, table, rows):
        values = [[row.get(name) for name in COLUMNS] for row in rows]
        self.database.executemany(f"insert into {table} values (?, ?, ?, ?, ?, ?)", values)

    @contextmanager
    def open(self):
        if self.is_locked:
            raise PillarsError("dbt holds the file")
        yield self

    def events(self, route):
        rows = self.rows(f"select * from {layout.ALERTS} where route = '{route}'")
        return [(row["incident_key"], row["event"]) for row in rows]

    def age(self, hours):
        self.database.execute(f"update {layout.ALERTS} set sent_at = sent_at - to_hours({hours})")

    def round(self, messages, **urls):
        """Sends each route those of the messages that the ledger does not have."""
        senders, earlier = [], read_undelivered(self)
        for name, url in urls.items():
            self.monkeypatch.setenv(name, url)
            route, told = Route(name, url.startswith("http")), self.events(name)
            news = [m for m in messages if (m.incident_id, m.event) not in told]
            senders.append(RouteSender(route, connect(route), news, earlier[name]))
        sending = Sending(senders, self.open, lambda route, message: None)
        with Termination() as termination:
            sending.run("token", [], termination)
        return SimpleNamespace(
            sent=sending.delivered,
            problems={one.route.variable: one.problem for one in senders if one.problem},
            warnings=[warning for one in senders for warning in one.warnings],
        )


@pytest.fixture
def book(monkeypatch):
    monkeypatch.setattr(apprise.NotifyBase, "throttle", lambda *_, **__: None)
    return Ledger(monkeypatch)


@pytest.fixture
def hook():
    with receivers.webhook() as server:
        server.url = f"http://{server.address}/"
        yield server


@pytest.fixture
def mail():
    with receivers.mailbox() as server:
        server.url = f"mailto://{server.address}?from=p@a.example&mode=insecure&to=sam@a.example"
        yield server


def ids(server):
    return "".join(document["incident_id"] for document in server.received)


def mails_to(name, server):
    return [m["Subject"].partition(" failed")[0] for m in server.received if name in m["To"]]


@pytest.mark.parametrize(
    "url", ["http://{}/", "json://{}/", "mailto://{}?from=a@a.example&mode=insecure"]
)
def test_an_answer_that_never_ends_holds_up_nobody(book, hook, monkeypatch, url):
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 1)
    with receivers.drip() as slow:
        done = book.round([*map(opened, "abc")], SLOW=url.format(slow.address), HOOK=hook.url)
    assert done.problems == {"SLOW": "no answer came within 1 seconds"}
    assert (ids(hook), len(slow.received)) == ("abc", 1)
    book.round([*map(opened, "abc")], SLOW=hook.url)
    assert ids(hook) == "abc" + "bca"  # in case it was that message


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_messages_that_are_always_refused_hold_up_no_other(book, hook, status):
    hook.status_of = lambda document: status if document["incident_id"] < "e" else None
    for _ in range(2):
        done = book.round([*map(opened, "abcde")], HOOK=hook.url)
        assert (ids(hook), done.problems) == ("e", {"HOOK": f"the server answered {status}"})
    assert len(book.events("HOOK")) == 5
    hook.status_of = lambda document: None
    assert book.round([*map(opened, "abcdef")], HOOK=hook.url).problems == {}
    assert ids(hook) == "efabcd"


def test_a_receiver_that_is_down_is_left_after_three_tries(book, hook):
    tries = []
    hook.status, hook.on_request = 503, lambda: tries.append(1)
    assert book.round([*map(opened, "abcdef")], HOOK=hook.url).sent == 0
    assert len(tries) == 3


@pytest.mark.parametrize(("status", "is_dropped"), [(400, True), (401, False), (503, False)])
def test_an_ending_that_is_refused_for_a_day_is_dropped(book, hook, status, is_dropped):
    hook.status = status
    for hours in (23, 2):
        assert book.round([resolved("a"), opened("b")], HOOK=hook.url).warnings == []
        book.age(hours)
    done = book.round([resolved("a"), opened("b")], HOOK=hook.url)
    assert (("a", "resolved") in book.events("HOOK")) == bool(done.warnings) == is_dropped
    assert ("b", "opened") not in book.events("HOOK")


def test_a_recipient_that_refuses_costs_the_others_nothing_and_catches_up(book, mail):
    url, mail.unknown = f"{mail.url},kim@a.example", ["kim@"]
    for messages in ([opened("a"), opened("b")], [], [resolved("a")]):
        problem = book.round(messages, MAIL=url).problems["MAIL"]
        assert problem.startswith("for recipient 2 of 2, E-Mail")
    mail.unknown = []
    assert [book.round([], MAIL=url).sent for _ in range(2)] == [2, 0]
    a, b, ended = "Quality incident: a", "Quality incident: b", resolved("a").title
    assert mails_to("sam", mail) == [a, b, ended]
    assert sorted(mails_to("kim", mail)) == sorted([b, ended])
    assert "kim" not in str(book.rows(f"select * from {layout.ALERTS}"))


def test_what_a_recipient_has_missed_lapses_after_a_day(book, mail):
    url, mail.unknown = f"{mail.url},kim@a.example", ["kim@"]
    assert book.round([opened("a")], MAIL=url).problems
    book.age(25)
    assert book.round([], MAIL=url).problems == {}


def test_a_short_retry_after_is_waited_for(book, hook):
    times, hook.headers = [], {"Retry-After": "1"}
    hook.status_of = lambda document: times.append(monotonic()) or (len(times) == 1 and 429)
    assert book.round([opened("a"), opened("b")], HOOK=hook.url).problems == {}
    assert ids(hook) == "ab" and times[1] - times[0] >= 1


@pytest.mark.parametrize("header", ["1800", "date", "9" * 30])
def test_a_long_retry_after_pauses_the_route_in_later_rounds_too(book, hook, header):
    tries, hook.status = [], 503
    hook.headers = {"Retry-After": header.replace("date", formatdate(time() + 1800, usegmt=True))}
    hook.on_request = lambda: tries.append(1)
    book.round([opened("a"), opened("b")], HOOK=hook.url)
    hook.status = 200
    assert "asked for a pause until" in book.round([opened("a")], HOOK=hook.url).problems["HOOK"]
    assert len(tries) == 1
    assert read_undelivered(book)["HOOK"].paused_until > now() + timedelta(minutes=29)
    book.age(1)
    assert book.round([opened("a"), opened("b")], HOOK=hook.url).sent == 2


def test_a_service_that_keeps_asking_for_a_wait_is_left(book, hook, monkeypatch):
    monkeypatch.setattr(webhook, "USUAL_WAIT_SECONDS", 0.01)
    tries, hook.status = [], 429
    hook.on_request = lambda: tries.append(1)
    done = book.round([opened("a"), opened("b")], JSON=f"json://{hook.address}/")
    assert (done.problems, len(tries)) == ({"JSON": "JSON answered 429"}, 1 + route_sender.RETRIES)


def test_each_message_is_recorded_before_the_next_is_sent(book, hook):
    recorded = []
    hook.on_request = lambda: recorded.append(len(book.events("HOOK")))
    book.round([*map(opened, "abcd")], HOOK=hook.url)
    assert recorded == [0, 1, 2, 3]


def test_nothing_more_is_sent_once_history_cannot_be_written(book, hook):
    book.is_locked = True
    with pytest.raises(PillarsError, match="may be sent again: dbt holds the file"):
        book.round([*map(opened, "abcd")], HOOK=hook.url)
    assert ids(hook) == "a"


def test_sigterm_lets_the_message_in_flight_arrive_and_sends_no_other(book, hook):
    hook.on_request = lambda: ids(hook) == "a" and os.kill(os.getpid(), signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        book.round([*map(opened, "abcd")], HOOK=hook.url)
    assert ids(hook) == "ab"
    assert book.events("HOOK") == [("a", "opened"), ("b", "opened")]
    assert book.events("*") == [("token", "released")]


def test_a_flood_is_one_digest_for_people_and_each_message_for_programs(book, hook, mail):
    flood = [resolved("old"), *(opened(f"t{n}", "warning") for n in range(110)), opened("worst")]
    for sent in (224, 0):
        assert book.round(flood, MAIL=mail.url, HOOK=hook.url).sent == sent
    [digest] = mail.received
    lines = digest.get_content().splitlines()
    assert digest["Subject"] == "Digest: 111 incidents opened, 1 incident ended"
    assert (lines[2], lines[-1]) == (flood[-1].title, "Not listed: 12 more")
    assert len(hook.received) == 112
