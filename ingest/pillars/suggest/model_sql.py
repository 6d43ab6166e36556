"""What a model's SQL hints at. It is read with its Jinja, so the rows have the last word."""

import re

_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/|\{#.*?#\}", re.DOTALL)
_CHANGES_ROWS = re.compile(r"(?i)\b(join|union|group.by|distinct|qualify|unnest|pivot)\b")
_CLAUSE_END = r"(?=\b(?:join|where|group|having|order|qualify|union|select|limit|window)\b|\Z)"
_JOIN = re.compile(rf"(?is)(?<!distinct )\b(?:on|using)\b(.*?){_CLAUSE_END}")
# Neither a table's alias, nor a function, nor the name of the next CTE.
_COLUMN = re.compile(r'(?i)"([^"]+)"(?!\.)|\b(\w+)\b(?!\s*[.("]|\s+as\s*\()')
_SUMMED = re.compile(r'(?i)\b(?:sum|avg)\s*\((?:\s*coalesce\s*\()?([\w\s".*/+-]+?)\s*(?:[,)]|::)')


def changes_rows(code: str) -> bool:
    """Whether it does more than rename, cast and filter."""
    return bool(_CHANGES_ROWS.search(" ".join(_COMMENT.sub("", code).split())))


def groups_rows(code: str) -> bool:
    return bool(re.search(r"(?i)\bgroup(\s+|_)by\b", _COMMENT.sub("", code)))


def summed(code: str) -> set[str]:
    """The names in `sum(quantity * price)` and the like, in lower case."""
    terms = _SUMMED.findall(_COMMENT.sub("", code))
    plain = (term for term in terms if not re.search(r"(?i)\b(case|is|in|like)\b", term))
    return {(quoted or bare).lower() for term in plain for quoted, bare in _COLUMN.findall(term)}


def joins(code: str) -> list[list[str]]:
    """The names in each join's condition, in lower case."""
    return [
        [(quoted or bare).lower() for quoted, bare in _COLUMN.findall(condition)]
        for condition in _JOIN.findall(_COMMENT.sub("", code))
    ]
