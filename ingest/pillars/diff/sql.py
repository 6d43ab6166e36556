"""Reads and rewrites compiled SQL, as far as running it on other inputs needs."""

import re
from collections.abc import Iterator, Mapping, Sequence

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_TEXT = r"'\\'(?![^\s,)])|'(?:[^'\\]|\\.)*'"  # a lone backslash, or else one that escapes
_NAME = r'"[^"]*"|`[^`]*`'
_TOKEN = re.compile(rf"{_COMMENT}|({_TEXT}|{_NAME}|\w+|\S)", re.DOTALL)
_NO_ALIAS = (
    r"(?=(?:\s|--[^\n]*\n|/\*(?:(?!\*/).)*\*/)*(?:[),]|\Z|(?:where|on|using|join|inner|left|right"
    r"|full|cross|natural|group|order|having|window|qualify|limit|union|intersect|except)\b))"
)
_TABLE = (
    rf"(?:(?:{_NAME}|\w+)\.)*(?P<table>{_NAME}|\w+)(?:\s+(?:as\s+)?(?!where|set)(?P<alias>\w+))?"
)
_DELETE_OR_UPDATE = re.compile(
    rf"(?:delete\s+from|update)\s+{_TABLE}(?:\s+set\s+(?P<set>.+))?\s*", re.DOTALL | re.IGNORECASE
)
_WINDOW = r"row_number \( \) over (?:\w+|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))"
_ARITHMETIC = r"(?:(?:[-+*/%<>=!]|\d+|not|between|in \(|(?:and|,)(?= \d)) )*"


def tokens(sql: str) -> list[str]:
    """Without comments and spacing, so that equal tokens mean the same query."""
    return list(filter(None, _TOKEN.findall(sql)))


def split(sql: str, separator: str) -> list[str]:
    """At each such token outside parentheses. Comments are dropped."""
    sql = _TOKEN.sub(lambda match: match[1] or " ", sql)
    parts, start, depth = [], 0, 0
    for match in _TOKEN.finditer(sql):
        depth += (match[0] in "([") - (match[0] in ")]")
        if not depth and match[0].lower() == separator:
            parts.append(sql[start : match.start()])
            start = match.end()
    return [part.strip() for part in [*parts, sql[start:]] if part.strip()]


def are_alike(first: str, second: str) -> bool:
    return tokens(first) == tokens(second)


def variation(first: str, second: str) -> list[str]:
    """What is left of two forms of a query without the start and the end that they share."""
    one, other = tokens(first), tokens(second)
    for _ in ("start", "end"):
        one, other = one[::-1], other[::-1]
        while one and other and one[-1] == other[-1]:
            del one[-1], other[-1]
    return [*one, *other]


def uses_of_row_numbers(sql: str) -> list[tuple[str, ...]]:
    """What stands before and after each, under any name: ("", "= 1 ") for `rn = 1`."""
    text = " ".join(tokens(sql.lower())) + " "
    names = re.findall(rf"{_WINDOW} (?:as )?(?!from)([\w\"`]+)", text)
    number = "|".join([_WINDOW, *map(re.escape, names)])
    uses = re.findall(rf"(?<= )(\d+ (?:[-+*/%<>=!] )+)?(?:{number}) ({_ARITHMETIC})", text)
    return sorted(filter(any, uses)) + [()] * text.count("row_number ( )")


def with_inputs(sql: str, inputs: Mapping[str, str], in_text: Mapping[str, str]) -> str:
    """The query, reading each of `inputs` in place of the relation that is its key.

    Where a string holds a relation's name, as the unions of dbt_utils do, `in_text` applies.
    """
    names = "|".join(map(re.escape, sorted(inputs, key=len, reverse=True))) or "(?!)"
    pattern = rf"(?<![\w.])(?P<name>{names})(?!\w)(?:(?P<column>\.)|(?P<bare>{_NO_ALIAS}))?"

    def replacement(match: re.Match[str]) -> str:
        if not (name := match["name"]):
            return re.sub(names, lambda found: in_text.get(found[0], found[0]), match[0])
        # Where the relation has no alias, its columns may be named after it, so it gets one.
        alias = tokens(name)[-1]
        if match["column"]:
            return f"{alias}."
        return inputs[name] if match["bare"] is None else f"{inputs[name]} as {alias}"

    return re.sub(rf"{pattern}|{_COMMENT}|{_TEXT}|{_NAME}", replacement, sql, flags=re.DOTALL)


def rewrites(statement: str, table: str) -> bool:
    """Whether it is a plain DELETE or UPDATE of that table, which `after` can apply."""
    match = _DELETE_OR_UPDATE.fullmatch(split(statement, "where")[0])
    is_own = match and match["table"].strip('"`').lower() == table.lower()
    return bool(is_own) and len(split(statement, "from")) <= 1 + statement.lower().startswith("d")


def after(statement: str, rows: str, columns: Sequence[str]) -> str:
    """A query for the rows as that DELETE or UPDATE would leave them. `columns` are quoted."""
    head, condition, *_ = *split(statement, "where"), "true"
    match = _DELETE_OR_UPDATE.fullmatch(head)
    assert match
    source = f"{rows} as {match['alias'] or match['table']}"
    if not match["set"]:
        return f"select * from {source} where not coalesce({condition}, false)"
    pairs = (part.partition("=") for part in split(match["set"], ","))
    values = {name.strip(' \n\t"`').lower(): value for name, _, value in pairs}

    def selected() -> Iterator[str]:
        for column in columns:
            value = values.get(column[1:-1].lower())
            changed = f"case when {condition} then {value} else {column} end as {column}"
            yield changed if value else column

    return f"select {', '.join(selected())} from {source}"
