"""Masks the values of a table that an error message quotes, as in `Cannot cast 'X' to INT`."""

import re

from pillars.dbt.artifacts.private_places import MASK

# These stand for no value, and are the usual cause.
_PLACEHOLDER = re.compile(r"(?i)\W{0,3}(?:n/?a|nan|null|none|unknown|0000-00-00)?\W{0,3}")
# DuckDB's classes of errors that rows cause. What they quote is a value, unless it is a name.
_OF_A_ROW = (
    r"(?:conversion|invalid input|out of range|constraint|not implemented) error: [^\n'\"]*"
    r"(?<!column)(?<!table)(?<!type)(?<!file)(?<!function)(?<!option)(?<!error:)"
)
_BEFORE = (
    r"\b(?:value|string|literal|text|token|keyword|date|time|timestamp|time data|duplicate key"
    r"|cast(?: varchar)?|parse|malformed at|input:|input string:|column \w{1,100}:|time ?zone:?"
    r"|units?|(?:json|extraction) path(?: error near)?|key value:|because key|duplicate entry)"
    r"|\b(?:invalid|malformed|out of range|convert|cast|parse|syntax error in|unrecognized)\b"
    rf"[^\n'\"]{{0,80}}:|{_OF_A_ROW}"
)
# A value may hold quotes or line ends, so it ends where the sentence goes on.
_END = (
    r"(?=(?P=quote)(?: (?:to|is|of|as|at|for|in|can|cannot|can't|could|does|when|according"
    r'|violates|not recognized)\b|, expected|[.;!]? *$|[;.] |", query_id=))'
)
_QUOTED = re.compile(
    rf"""(?im)(?P<before>(?:{_BEFORE}) +(?P<quote>['"]))"""
    rf"(?P<value>.*?{_END}|.*(?=(?P=quote))|(?s:.{{0,2000}}?){_END}|.*)"
)
_BARE = re.compile(
    r"(?im)(?P<before>\b(?:bad \w+|invalid (?:big)?numeric) value: |cannot be cast to \w+: "
    r"|out of range for \w+: |row values: |JSON data, line \d+: |in record parsing: "
    r"|(?:with|cast|interval) value (?=-?\d)|codepoint |overflow(?: in \w+ of \w+)?:? (?=[-(\d])"
    r"|field value out of range: (?=[-\d])|(?:cast value to|but got) \w+: "
    r"|map(?: keys?|:) (?!value)"
    r"|(?:time.?zone|zoneid|json ?path|regular expression)\b[^\n:'\"]{0,40}: (?!['\"])"
    r"|error: (?:missing|unexpected|invalid|bad|no argument|trailing) [^\n:'\"]{0,40}: (?!['\"])"
    r"|e\.g\. \{:|failing row contains )"
    r"""(?P<value>(?<=value )[\d.e+-]+|.*?(?=", query_id=| when casting from|$))"""
)
# DuckDB repeats the value, to point into it.
_REPEATED = re.compile(
    r'(?P<before>format specifier ".*"\n *)(?P<value>(?s:.{0,2000}?))(?=\n *\^?\n? *Error: )'
)


def without_row_values(message: str) -> str:
    for place in (_QUOTED, _BARE, _REPEATED):
        message = place.sub(_masked, message)
    return message


def _masked(match: re.Match[str]) -> str:
    return match[0] if _PLACEHOLDER.fullmatch(match["value"]) else match["before"] + MASK
