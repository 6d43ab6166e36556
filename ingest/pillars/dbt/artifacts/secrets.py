"""Keeps secrets out of the text that history stores."""

import os
import re
from collections.abc import Callable, Iterator, Mapping

from pillars.dbt.artifacts.private_places import MASK, without_private_places
from pillars.dbt.artifacts.row_values import without_row_values
from pillars.dbt.artifacts.values import MAX_TEXT, text
from pillars.text.terminal import plain

_SECRET_WORDS = (
    r"secret|token|passw|passphrase|credential|authorization|signature|cookie"
    r"|(?:api|access|private|account|signing|encryption|license|auth|service).?key"
    r"|(?<![a-z])(?:pwd?|pass|auth|dsn|sig|salt)(?![a-z])|^key$"
)
_SECRET_NAME = re.compile(_SECRET_WORDS, re.IGNORECASE)
# A name and what joins it to its value: `a=`, `"a": `, `a => `, `<a>`, `--a ` or SQL's `a '`.
_NAME = re.compile(
    r"""(?<![\w-])(?:(?P<flag>--[\w-]{1,60})[ \t]+(?![-=])|(?P<name>[\w-]{1,60})"""
    r"""(?:\\{0,3}["'`]{1,2})?(?P<joint>[ \t]*(?:=>|:?=|:(?!:|//))[ \t]*|>|[ \t]+(?=E?'[^\s,)])))"""
)
# Up to the closing quote, or to the end of the line where the message was cut.
_QUOTED_VALUE = re.compile(
    r"""(?P<open>\\+["'])(?:(?!(?<!\\)(?P=open)).)*"""
    # Within SQL's own string, quotes are doubled.
    r"""|(?P<doubled>''|"")(?=[^\s,;)}])(?:(?P=doubled){2}|(?!(?P=doubled)).)*"""
    r"""|[bEru]?(?P<quote>["'`])(?:\\.|(?P=quote){2}|(?!(?P=quote)).)*"""
    r"""|(?P<brace>\{)(?:\}\}|[^}\n])*|(?P<bracket>\[)[^\]\n]*"""
)
_REST_OF_LINE = re.compile(r"[^\n]+")
_ELEMENT_TEXT = re.compile(r"[^\n]+?(?=</)")
# It may hold spaces where a `;` ends it, and `&` or `;` where no further setting follows.
_BARE_VALUE = re.compile(r"[^;=\n]{1,200}(?=;[\w ]{1,60}=)|(?:(?![&;][\w-]{1,60}=[^\s=])\S)+")
# Databases speak of keys too, as in `duplicate key=7` and `primary key: id`.
_KEY_SETTING = re.compile(r"""(?i)key(?:=(?!\d+\b)|["']: )""")
_HEADERS = ("authorization", "cookie")
_STRING_AFTER = re.compile(r"(?i)(password|passphrase|secret|token|key|credentials)$")
# What follows the first group is secret.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(://[^\s/:]{0,200}:)\S{1,500}(?=@)",  # to the last @, since a password may hold some
        # The same, and a named secret, in an address that is percent-encoded.
        r"((?i:%3A%2F%2F[\w.-]{0,200}%3A))\S{1,500}(?=%40)",
        r"((?i:(?:secret|token|passw(?:or)?d|pwd|key|sig|signature)(?:%2[02])*%(?:25)?3[AD]))[^\s'\"]+",
        r"((?i:\b(?:api|access|secret|license) key): )\S+",
        r"((?i:\b(?:api.?key|token|password) (?:provided|given|supplied|used|was|is): ))\S+",
        r"(https?://)[\w-]{20,200}(?=@)",
        r"(\b[\w.-]{1,100}:)\S{1,200}(?=@(?:tcp|unix)\()",
        r"(jdbc:oracle:\w+:[^\s/]{1,100}/)\S{1,200}(?=@)",
        r"((?i:identified by) )\S+",
        r"(\b(?i:bearer) )(?![a-z]{1,15}\b)[\w.~+/=-]+",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)(?s:.*?)(?=-----END|\Z)",
        r"""((?i:\(['"][\w.-]{0,60}(?:password|secret|token|key)['"]), ?['"])[^\n]*?(?=['"]\))""",
        # Keys that show who issued them: JWT, AWS, GitHub, GitLab, Slack, Google, Databricks,
        # dbt Cloud, Stripe, OpenAI, Anthropic and Hugging Face.
        r"()(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|A[KS]IA[0-9A-Z]{16}\b|gh[opsur]_\w{30,}"
        r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{35}|dapi[0-9a-f]{32}"
        r"|dbt[cu]_[\w-]{30,}|[rs]k_(?:live|test)_\w{16,}|sk-(?:proj|ant|svcacct)-[\w*-]+"
        r"|hf_\w{30,})",
    )
]
# Most texts hold none of these, and are not searched further.
_CLUES = re.compile(
    r"secret|token|pass|pw|credential|auth|sig|key|dsn|salt|cookie|@|bearer|identified"
    r"|eyj|a[ks]ia|gh._|_pat_|glpat|xox|aiza|dapi|dbt._|k_live|k_test|sk-|hf_|%40"
)
_SQL_EXCERPT = re.compile(r"(?m)^([ \t]*LINE \d+:).*$")
_QUOTED = re.compile(r"'[^'\n]*'|(?<=: )\"[^\"\n]*\"")
_SHORTEST_SECRET = 4
_LONGEST_SECRET = 500
_LONGEST_ELEMENT = 2000


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


class Scrubber:
    """Masks secret-looking vars, DBT_ENV_SECRET variables, and whatever reads as a secret."""

    def __init__(self, *variable_sets: Mapping[str, object]) -> None:
        found = {value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")}
        merged = {name: value for variables in variable_sets for name, value in variables.items()}
        found.update(_secret_values(merged))
        # dbt masks some vars among its arguments but not in messages, so any literal may be one.
        self._some_are_unknown = MASK in found
        found = {secret for secret in found - {MASK} if len(secret) >= _SHORTEST_SECRET}
        self._secrets = sorted(found, key=len, reverse=True)

    def __call__(self, value: object) -> str | None:
        """A label, a finding or a run's address, as text that is fit to store."""
        return self._masked(value, _without_marked_secrets)

    def message(self, value: object) -> str | None:
        """An error message, which may quote anything: SQL, code, commands and addresses."""
        return self._masked(value, self._mask_message)

    def _masked(self, value: object, mask: Callable[[str], str]) -> str | None:
        if not isinstance(value, str):
            return None
        value = plain(value)
        for secret in self._secrets:
            value = value.replace(secret, MASK)
        return text(mask(value) if len(value) <= 2 * MAX_TEXT else _masked_ends(value, mask))

    def _mask_message(self, message: str) -> str:
        if self._some_are_unknown:
            message = _QUOTED.sub(f"'{MASK}'", message)
        message = _without_marked_secrets(message)
        # The database may have cut its excerpt in the middle of a secret that is no literal.
        if self._secrets or self._some_are_unknown or MASK in message:
            message = _SQL_EXCERPT.sub(rf"\1 {MASK}", message)
        return without_private_places(without_row_values(message))


def _masked_ends(value: str, mask: Callable[[str], str]) -> str:
    """The start and the end of a huge text. A cut may part a secret from what marks it as one."""
    head = mask(value[:MAX_TEXT])[: MAX_TEXT * 3 // 4]
    tail = value[-MAX_TEXT:]
    _, _, whole_lines = tail.partition("\n")
    tail = mask(whole_lines) if whole_lines.strip() else mask(tail)[_LONGEST_SECRET:]
    head, tail = re.sub(r"(?<!\S)\S{1,200}\Z", "", head), tail[-MAX_TEXT // 5 :]
    return f"{head}\n[truncated: {len(value) - len(head) - len(tail):,} characters]\n{tail}"


def _without_marked_secrets(value: str) -> str:
    """Without those that their name or their form gives away."""
    if not _CLUES.search(value.lower()):
        return value
    for shape in _SHAPES:
        value = shape.sub(rf"\1{MASK}", value)
    return _without_named_secrets(value)


def _without_named_secrets(text: str) -> str:
    parts, done = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= done and (span := _secret_after(name)):
            parts += [text[done : span[0]], MASK]
            done = span[1]
    return "".join([*parts, text[done:]])


def _secret_after(match: re.Match[str]) -> tuple[int, int] | None:
    text, start = match.string, match.end()
    name, joint = (match["name"] or match["flag"]).lower(), (match["joint"] or "=").strip()
    if not looks_secret(name) or text.startswith(f"{MASK}@", start):
        return None
    if name == "key" and not _KEY_SETTING.match(text, match.start()):
        return None
    if not joint and not _STRING_AFTER.search(name):
        return None
    if joint == ">":
        value = _ELEMENT_TEXT.match(text, start, start + _LONGEST_ELEMENT)
    elif quoted := _QUOTED_VALUE.match(text, start):
        return quoted.end(quoted.lastgroup or 0), quoted.end()
    else:
        starts_line = (
            not text[max(match.start() - 40, 0) : match.start()].rpartition("\n")[2].strip()
        )  # as in YAML
        is_whole_line = name.endswith(_HEADERS) or (joint == ":" and starts_line)
        value = (_REST_OF_LINE if is_whole_line else _BARE_VALUE).match(text, start)
    return value.span() if value else None


def _secret_values(variables: object) -> Iterator[str]:
    waiting = [(variables, False)]
    while waiting:
        value, is_secret = waiting.pop()
        if isinstance(value, dict):
            waiting += [(item, is_secret or looks_secret(str(key))) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(item, is_secret) for item in value]
        elif is_secret and value is not None and not isinstance(value, bool):
            yield str(value)
