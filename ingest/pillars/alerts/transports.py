"""Turn a route's URL into its recipients, and word a message for the service that they use."""

import hashlib
import html
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pillars.alerts.digest import Digest
from pillars.alerts.library_logs import withheld_logs
from pillars.alerts.markup import inert
from pillars.alerts.messages import Message
from pillars.alerts.routes import Route
from pillars.alerts.webhook import TIMEOUT_SECONDS, SendError, post

# Teams refuses a message of more than about 28 KB.
TEAMS_CHARACTERS = 6000
OPSGENIE_PRIORITIES = {"error": "P1", "warn": "P3"}
_ALERT_APIS = {
    ("opsgenie", "us"): "https://api.opsgenie.com/v2/alerts",
    ("opsgenie", "eu"): "https://api.eu.opsgenie.com/v2/alerts",
    ("jira", "us"): "https://api.atlassian.com/jsm/ops/integration/v2/alerts",
    ("jira", "eu"): "https://api.atlassian.com/jsm/ops/integration/v2/alerts",
}
# Apprise's other webhooks and pagers. A program reads these, and needs each message.
_READ_BY_PROGRAMS = re.compile(r"(json|xml|form)s?|splunk|victorops|pagertree|signl4|spike")
_HAS_PASSWORD = re.compile(r"\w+://[^/?\[]*:(?!\d+(/|\?|$))")
_TARGET = re.compile(r'(?:"[^"]*"|[^,;])+')

Send = Callable[[Any], None]  # takes a Message, or a Digest where people read it
Settings = dict[str, Any]  # a URL, as Apprise has parsed it


@dataclass(frozen=True)
class Destination:
    recipients: dict[str, Send]  # by a key that is safe to store
    takes_digests: bool = False


def connect(route: Route) -> Destination:
    """Checks the route's URL, without any traffic."""
    url = os.environ.get(route.variable, "").strip()
    if not url:
        raise SendError("the variable is not set")
    if route.is_webhook:
        if not _is_http(url):
            raise SendError("the variable does not hold an http or https URL")
        return Destination({"": lambda message: post(url, message.document)})
    settings = _parsed(url)
    whole, schema = _service(settings), settings["schema"]
    if schema == "pagerduty":
        return Destination({"": partial(_to_pagerduty, settings)})
    if schema in ("opsgenie", "jira"):
        return Destination({"": partial(_to_opsgenie, settings)})
    if schema in ("workflow", "workflows"):
        whole.body_maxlen = TEAMS_CHARACTERS  # Apprise would cut at 1,000
        return Destination({"": partial(_to_teams, whole, bool(settings.get("template")))}, True)
    send = {"mailto": _to_mail, "mailtos": _to_mail, "slack": _to_slack}.get(schema, _to_chat)
    # Apprise reports one failure for all targets, so each is sent to by itself.
    targets = _targets(settings) if len(whole) > 1 else []
    services = {_key(to): _service(settings | {"targets": [to]}) for to in targets} or {"": whole}
    recipients: dict[str, Send] = {key: partial(send, to) for key, to in services.items()}
    return Destination(recipients, takes_digests=not _READ_BY_PROGRAMS.fullmatch(schema))


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _parsed(url: str) -> Settings:
    try:
        from apprise import plugins
    except ImportError:
        raise SendError("url_env needs `pip install 'dbt-pillars[alerts]'`") from None
    try:
        with withheld_logs():
            given = plugins.url_to_dict(url) or {}  # type: ignore[no-untyped-call]
    except Exception:  # Each service parses its own URLs, and raises what it likes.
        given = {}
    if given.get("schema") in ("mailto", "mailtos"):
        # Apprise would take a piece of the login for the server or for a recipient.
        if _HAS_PASSWORD.match(url) and not given.get("password"):
            raise SendError("its user and password must have %40 for @, %2F for / and %3F for ?")
        if given.get("port") == 465:  # where TLS begins at once, and STARTTLS gets no answer
            given.setdefault("secure_mode", "ssl")
    # Apprise's own timeouts are short and look like refusals, so they must not come first.
    timeouts = dict.fromkeys(("cto", "rto"), TIMEOUT_SECONDS + 5)
    # A service that refuses a long message would refuse it on every retry too.
    return {**timeouts, "overflow": "truncate", **given}


def _service(settings: Settings) -> Any:
    from apprise import Apprise, AppriseAsset

    # With a time limit of its own, Apprise sends from a thread that the process must wait for.
    brand = AppriseAsset(
        app_id="Pillars",
        app_desc="Pillars",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        service_timeout=0,
    )
    with withheld_logs():
        service = Apprise.instantiate(dict(settings), brand) if "schema" in settings else None
    if service is None:
        raise SendError("the variable does not hold a URL that Apprise knows")
    return service


def _targets(settings: Settings) -> list[str]:
    given = settings.get("targets") or []
    listed = _TARGET.findall(given if isinstance(given, str) else ",".join(given))
    # Spaces part targets too, except in `Sam Doe <sam@example.com>` and `Sam Doe:sam@example.com`.
    return [to for one in listed for to in ([one] if re.search("[<:]", one) else one.split())]


def _key(target: str) -> str:
    return hashlib.sha256(target.strip().encode()).hexdigest()[:12]


def _to_mail(service: Any, message: Message | Digest) -> None:
    _notify(service, message.tone, message.title, "\n".join(message.lines()))


def _to_chat(service: Any, message: Message | Digest) -> None:
    _notify(service, message.tone, inert(message.title), _inert_lines(message))


def _to_slack(service: Any, message: Message | Digest) -> None:
    """Slack takes a notification's text from `fallback`, for which Apprise has no setting."""

    def send(url: str, payload: dict[str, Any], **more: object) -> object:
        for attachment in payload.get("attachments", ()):
            attachment.setdefault("fallback", html.escape(inert(message.title), quote=False))
        return type(service)._send(service, url, payload, **more)

    service._send = send
    _to_chat(service, message)


def _to_teams(service: Any, has_template: bool, message: Message | Digest) -> None:
    # Teams ignores a single line break, and shows the backslashes that Apprise adds to `text`.
    title, body = inert(message.title), _inert_lines(message, "\n\n")
    if not has_template:
        # The heading of Apprise's card does not wrap, so it gets only the title's first words.
        title, _, headline = title.partition(": ")
        body = f"{title}: {headline}\n\n{body}"
    _notify(service, message.tone, title, body[:TEAMS_CHARACTERS], body_format=None)


def _to_pagerduty(settings: Settings, message: Message) -> None:
    """A second trigger under one key is only logged, so an escalation replaces the first alert."""
    first, escalated = message.incident_id, f"{message.incident_id}-escalated"
    steps = {
        "opened": [("trigger", first)],
        "escalated": [("trigger", escalated), ("resolve", first)],
        "resolved": [("resolve", first), ("resolve", escalated)],  # an unused key is ignored
    }
    details = settings["details"] | {"incident": _inert_lines(message)}
    for action, key in steps[message.event]:
        service = _service(settings | {"action": action, "dedup": key, "details": details})
        _notify(service, message.tone, "", inert(message.title))


def _to_opsgenie(settings: Settings, message: Message) -> None:
    """A repeat under one alias notifies again if its priority is higher."""
    alias, title = message.incident_id, inert(message.title)
    if message.event == "resolved":
        # Apprise closes only alerts that it remembers on this disk, which a CI job does not keep.
        alerts = _ALERT_APIS[settings["schema"], settings.get("region_name", "us").lower()]
        post(
            f"{alerts}/{alias}/close?identifierType=alias",
            {"source": "Pillars", "note": title},
            {"Authorization": f"GenieKey {settings['apikey']}"},
        )
        return
    priority = {"priority": OPSGENIE_PRIORITIES[message.severity]}
    service = _service(priority | settings | {"alias": alias, "action": "new"})
    _notify(service, message.tone, title, _inert_lines(message))


def _inert_lines(message: Message | Digest, between: str = "\n") -> str:
    return between.join(map(inert, message.lines()))


def _notify(
    service: Any, tone: str, title: str, body: str, body_format: str | None = "text"
) -> None:
    from apprise import Apprise

    with withheld_logs() as warnings:
        if Apprise(service).notify(body, title, tone, body_format):
            return
    # Apprise's result has no status, but its warning of a failure names one.
    name, found = service.service_name, re.search(r"error=(\d{3})\b", "\n".join(warnings))
    if not found:
        raise SendError(f"{name} could not be reached, or refused", status=0)
    if found[1] == "200":  # Slack's API refuses in the body of its answer
        hint = "; is the app in the channel?" if name == "Slack" else ""
        raise SendError(f"{name} refused the message{hint}", status=200)
    raise SendError(f"{name} answered {found[1]}", int(found[1]))
