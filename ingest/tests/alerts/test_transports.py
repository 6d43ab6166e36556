"""Services with a fixed host get a stub in place of HTTP. The others are served on loopback."""

import json
import logging
import socket
import sys

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness import receivers
from harness.servers import free_port
from harness.status_rows import broken, incident, situation
from pillars.alerts.endings import Ending
from pillars.alerts.markup import inert
from pillars.alerts.messages import announcement, closing
from pillars.alerts.routes import Route
from pillars.alerts.transports import connect
from pillars.alerts.webhook import SendError

MARKUP = (
    "<!channel> @here <@U1> <at>sam</at> <b>x</b> <https://example.com|go> [go](https://example.com)"
    " *bold* _em_ `code` &lt;!everyone&gt; {{DATE(0)}} \x1b[31m\r\nBcc: x@example.com\n# big"
)
SERVICES = {
    "slack": "slack://T1/B1/SECRET",
    "slack's own URL": "https://hooks.slack.com/services/T1/B1/SECRET",
    "slack blocks": "slack://T1/B1/SECRET?blocks=yes",
    "slack markdown": "slack://T1/B1/SECRET?format=markdown",
    "teams": "workflows://teams.invalid/flow/SECRET",
    "pagerduty": "pagerduty://SECRET@key",
    "opsgenie": "opsgenie://SECRET?region=eu",
    "jira": "jira://SECRET",
}
BOT = "slack://xoxb-1234-1234-SECRET/#data"


def messages(text="finance"):
    row = broken(f"orders {text}", "quality", "failed", owner=text, quality_detail=text)
    texts = dict.fromkeys(["affected_exposures", "check_name", "check_label", "test_name"], text)
    now = situation(incident(row, run_url=f"https://example.com/{text}", **texts))
    opened = announcement("opened", "abc123", now.incidents, now)
    return opened, closing(opened, Ending("fixed"), now)


@pytest.fixture
def sender(monkeypatch):
    def sender(url, is_webhook=False):
        monkeypatch.setenv("ROUTE", url)
        [send] = connect(Route("ROUTE", is_webhook)).recipients.values()
        return send

    return sender


@pytest.fixture
def stub(monkeypatch):
    class Stub(list):
        status = 200
        answer = None

    def send(adapter, request, **settings):
        sent.append(request)
        request.timeout = settings["timeout"]
        if sent.status is None:
            raise requests.ConnectionError(f"cannot reach {request.url}")
        response = requests.Response()
        response.status_code = sent.status
        response._content = b"ok" if "slack" in request.url else b'{"requestId": "1"}'
        response._content = sent.answer or response._content
        response._content_consumed = True
        return response

    sent = Stub()
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("the stub was bypassed"))
    return sent


@pytest.mark.parametrize("service", SERVICES)
def test_markup_stays_text(sender, stub, service):
    sender(SERVICES[service])(messages(MARKUP)[0])
    [request] = stub
    payload = json.dumps(json.loads(request.body), ensure_ascii=False)
    assert all(word in payload for word in ("orders", "channel", "bold", "Owner"))
    active = ["<!", "<@", "<at", "<b", "<http", "@here", "](", "*", "_em_", "`", "{{", "\\n#"]
    assert [piece for piece in [*active, "&lt;!", "\\u001b", '"mention"'] if piece in payload] == []


@pytest.mark.parametrize("service", ["slack", "slack blocks", "slack markdown"])
def test_slack_gets_its_three_escapes_once(sender, stub, service):
    sender(SERVICES[service])(messages("1 < 2 & 3 > 2")[0])
    assert "Owner: 1 &lt; 2 &amp; 3 &gt; 2\\n" in stub[0].body
    assert "orders 1 &lt; 2 &amp; 3 &gt; 2 failed" in stub[0].body


@pytest.mark.parametrize("service", ["slack", "slack blocks"])
def test_slack_has_a_text_for_the_notification_of_each_message(sender, stub, service):
    send = sender(SERVICES[service])
    opened, closed = messages("a & b")
    send(opened)
    send(closed)
    shown = [json.loads(request.body)["attachments"][0]["fallback"] for request in stub]
    assert shown == [message.title.replace("&", "&amp;") for message in (opened, closed)]


def test_teams_gets_names_without_backslashes_and_lines_apart(sender, stub):
    sender(SERVICES["teams"])(messages("stg_orders")[0])
    card = json.loads(stub[0].body)["attachments"][0]["content"]
    assert "\n\nOwner: stg_orders\n\n" in card["body"][-1]["text"]


def test_a_recovery_resolves_the_pagerduty_page(sender, stub):
    for message in messages("x" * 5000):
        sender(SERVICES["pagerduty"])(message)
    trigger, resolve, _ = (json.loads(request.body) for request in stub)
    assert (trigger["event_action"], trigger["dedup_key"]) == ("trigger", "abc123")
    assert (resolve["event_action"], resolve["dedup_key"]) == ("resolve", "abc123")
    assert len(trigger["payload"]["summary"]) <= 1024
    assert "Cause: xxx" in trigger["payload"]["custom_details"]["incident"]


@pytest.mark.parametrize("service", ["opsgenie", "jira"])
def test_a_recovery_closes_the_alert_from_another_process(sender, stub, service):
    for message in messages():
        sender(SERVICES[service])(message)
    create, close = stub
    assert json.loads(create.body)["alias"] == "abc123"
    assert close.url == f"{create.url}/abc123/close?identifierType=alias"
    assert close.headers["Authorization"] == create.headers["Authorization"] == "GenieKey SECRET"


def escalating():
    warned, failed = (
        situation(incident(broken("orders", "freshness", to))) for to in ("delayed", "stale")
    )
    escalated = announcement("escalated", "abc123", failed.incidents, failed)
    return announcement("opened", "abc123", warned.incidents, warned), escalated


def test_an_escalation_is_a_new_pagerduty_alert_and_the_ending_leaves_none_open(sender, stub):
    alerts, open_after = {}, []
    for message in (*escalating(), messages()[1]):
        sender(SERVICES["pagerduty"])(message)
        for event in (json.loads(request.body) for request in stub):
            if event["event_action"] == "trigger":  # a repeated key changes nothing
                alerts.setdefault(event["dedup_key"], event["payload"]["severity"])
            else:
                alerts.pop(event["dedup_key"], None)
        stub.clear()
        open_after.append(list(alerts.values()))
    assert open_after == [["warning"], ["critical"], []]


@pytest.mark.parametrize(
    ("url", "priorities"),
    [
        ("opsgenie://SECRET", ["P3", "P1"]),
        ("jira://SECRET", ["P3", "P1"]),
        ("opsgenie://SECRET?priority=p2", ["P2", "P2"]),
    ],
)
def test_an_escalation_raises_the_priority_unless_the_url_sets_one(sender, stub, url, priorities):
    send = sender(url)
    for message in escalating():
        send(message)
    assert [json.loads(request.body)["priority"] for request in stub] == priorities


def test_teams_has_the_whole_title_in_text_that_wraps_and_stays_under_its_limit(sender, stub):
    opened, _ = messages("表" * 9000)
    opened.document["affected_assets"] = [{"asset_name": "表" * 90}] * 100
    sender(SERVICES["teams"])(opened)
    card = json.loads(stub[0].body)["attachments"][0]["content"]
    heading, text = card["body"]
    assert heading["text"] == "Quality incident"
    assert text["wrap"] and text["text"].startswith(opened.title)
    assert len(text["text"]) == 6000
    assert len(json.dumps(card, ensure_ascii=False).encode()) < 28_000


@pytest.mark.parametrize(
    ("url", "status", "answer", "reason"),
    [
        (BOT, 200, b'{"ok":false,"error":"not_in_channel"}', "is the app in the channel"),
        (SERVICES["slack"], 410, b"channel_is_archived", "Slack answered 410$"),
    ],
)
def test_slack_says_why_it_refused(sender, stub, url, status, answer, reason):
    stub.status, stub.answer = status, answer
    with pytest.raises(SendError, match=reason):
        sender(url)(messages()[0])


@pytest.mark.parametrize("service", ["slack", "teams", "pagerduty", "opsgenie"])
def test_a_service_has_as_long_to_answer_as_a_webhook(sender, stub, service):
    sender(SERVICES[service])(messages()[0])
    assert min(stub[0].timeout) >= 20


@pytest.mark.parametrize("status", [403, None])
@pytest.mark.parametrize("service", ["slack", "teams", "pagerduty", "opsgenie"])
def test_a_failure_never_shows_the_url(sender, stub, caplog, capfd, service, status):
    caplog.set_level(logging.DEBUG)
    stub.status = status
    for message in messages():
        with pytest.raises(
            SendError, match="answered 403" if status else "not be reached"
        ) as error:
            sender(SERVICES[service])(message)
        assert "SECRET" not in f"{error.value} {caplog.text} {capfd.readouterr()}"


def test_the_host_programs_logging_is_left_as_it_was(sender, stub, caplog):
    def state():
        loggers = map(logging.getLogger, ("apprise", "urllib3", "urllib3.connectionpool"))
        return [(one.level, one.propagate, [*one.handlers], [*one.filters]) for one in loggers]

    import apprise

    before = state()
    sender(SERVICES["slack"])(messages()[0])
    apprise.logger.warning("the host's own")
    assert (state(), caplog.messages) == (before, ["the host's own"])


@pytest.mark.parametrize(
    ("url", "recipients", "takes_digests"),
    [
        (f"{BOT}/#ops?to=a,b", 4, True),
        ("mailto://localhost?from=a@example.com&to=b@example.com c@example.com", 2, True),
        ('mailto://localhost?from=a@a.example&to="Doe, S" <b@a.example>,c@a.example', 2, True),
        (SERVICES["teams"], 1, True),
        ("opsgenie://SECRET/@sam/@kim", 1, False),
        (SERVICES["pagerduty"], 1, False),
        ("json://localhost/hook", 1, False),
    ],
)
def test_whom_a_url_names(monkeypatch, url, recipients, takes_digests):
    monkeypatch.setenv("ROUTE", url)
    found = connect(Route("ROUTE", False))
    assert (len(found.recipients), found.takes_digests) == (recipients, takes_digests)


@pytest.mark.parametrize("query", ["", "&format=html"])
def test_mail(sender, query):
    with receivers.mailbox() as server:
        url = f"mailto://{server.address}?from=a@example.com&to=b@example.com&mode=insecure{query}"
        sender(url)(messages(MARKUP)[0])
    [mail] = server.received
    assert mail["Subject"].startswith("Quality incident: orders <!channel>")
    assert mail["Bcc"] is None
    assert "<b>x</b>" in mail.get_body(["plain"]).get_content()
    html = mail.get_body(["html"])
    assert ("&lt;b&gt;x&lt;/b&gt;" in html.get_content()) if query else html is None


@pytest.mark.parametrize("login", ["me@example.com:SECRET", "me:SECRET/more", "me:SECRET?more"])
def test_a_mail_login_that_would_be_misread_is_refused(sender, login):
    with pytest.raises(SendError, match=r"^its user and password must have %40 for @"):
        sender(f"mailtos://{login}@localhost?from=a@example.com&to=b@example.com")


@pytest.mark.parametrize(("port", "mode"), [(465, "ssl"), (587, "starttls")])
def test_mail_is_encrypted_in_the_way_that_its_port_expects(sender, port, mode):
    send = sender(f"mailtos://me%40example.com:a%2Fb@localhost:{port}?to=b@example.com")
    [service] = send.args
    assert (service.user, service.password, service.secure_mode) == ("me@example.com", "a/b", mode)


def test_the_webhook_gets_text_as_it_was_written(sender, caplog):
    caplog.set_level(logging.DEBUG)
    with receivers.webhook() as server:
        sender(f"http://{server.address}/SECRET", is_webhook=True)(messages(MARKUP)[0])
    assert server.received[0]["detail"] == MARKUP
    assert "SECRET" not in caplog.text


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_webhook_must_answer_2xx(sender, status):
    with receivers.webhook() as server, pytest.raises(SendError, match=f"answered {status}$"):
        server.status = status
        sender(f"http://{server.address}/SECRET", is_webhook=True)(messages()[0])


def test_a_webhook_that_is_down(sender):
    with pytest.raises(SendError, match=r"^the server could not be reached$"):
        sender(f"http://127.0.0.1:{free_port()}/SECRET", is_webhook=True)(messages()[0])


@pytest.mark.parametrize("is_webhook", [True, False])
@pytest.mark.parametrize("url", [" ", "SECRET", "nothing://SECRET", "http://[SECRET", "slack://"])
def test_a_bad_url_is_refused_before_anything_is_sent(sender, capfd, url, is_webhook):
    with pytest.raises(SendError, match=r"^the variable (is not set|does not hold)") as error:
        sender(url, is_webhook)
    assert "SECRET" not in f"{error.value} {capfd.readouterr()}"


def test_only_url_env_needs_the_extra(sender, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert callable(sender("http://127.0.0.1/hook", is_webhook=True))
    with pytest.raises(SendError, match=r"dbt-pillars\[alerts\]"):
        sender(SERVICES["slack"])


@pytest.mark.parametrize(
    "line",
    [
        "Owner: sam@example.com",
        "Cause: _loaded_at of stg_shop__orders is < 5, <= 6 or <7 & more",
        "Run: https://example.com/runs/1?a=b&c=d#step_2",
        "Rerun: dbt build --select source:shop.raw_orders+",
    ],
)
def test_ordinary_text_is_untouched(line):
    assert inert(line) == line


@settings(derandomize=True, database=None, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*"*_~`[]()<>!&#;:/\\ .a1@", "__", "**", "~~", "http://a", "b>"])))
def test_no_text_becomes_markdown(pieces):
    line = inert(f"Cause: {''.join(pieces)}")
    [inline] = MarkdownIt().enable("strikethrough").parseInline(line)
    assert {token.type for token in inline.children} == {"text"}
