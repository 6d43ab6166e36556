"""Masks the places in an error message where secrets stand, whatever they are called.

What says what went wrong is kept: the prose, and the names of hosts, files, columns and options.
"""

import re
from collections.abc import Callable

MASK = "*****"

# The first form is a literal inside another, whose quotes are doubled.
_SQL_LITERAL = r"''(?=\w)[^\n]*?''|'(?:\\.|''|[^'\n])*'?|\$\$.*?(?:\$\$|$)"
_LITERAL = rf"""(?P<three>'{{3}}|"{{3}}).*?(?:(?P=three)|$)|{_SQL_LITERAL}|"(?:\\.|[^"\n])*"?"""
_SQL_LITERALS = re.compile(rf"(?m)(?<![\w'])[bEN]?(?:{_SQL_LITERAL})|(?<=\w)'[^'\s]+'")
_LITERALS = re.compile(rf"(?m){_LITERAL}")

_EXCERPT = re.compile(r"(?m)^([ \t]*LINE \d+: ?)(.*)$")
# From a statement's first word to an empty line, or to one that starts with a label.
_STATEMENT = re.compile(
    r"""(?imx) (?: ^[ \t]* | :[ \t]+ | ["'`] )
    (?P<code>
        (?: select\b(?!\ (?:clause|list|statement|permission|privilege))
          | with\ \w+\ as\b | (?:insert|merge)\ into | delete\ from | update\ \S+\ set
          | (?:create|alter)\ (?:or\ |table|view|secret|user|role|stage|server|external|temp)
          | copy\ (?:into|\S+\ (?:from|to)) | attach\ ' | set\ [\w.]+\ ?= )
        .* (?: \n (?![ \t]*(?:$|[\w. ]{1,80}:\s)) .* )*
    )"""
)
# In these, double quotes make a string too: Spark's excerpts, Python's and Jinja's, and dbt's vars.
_SPARK_EXCERPT = re.compile(r"(?m)^[ \t]*== SQL.*==\n(?P<code>(?:.+(?:\n|$))+)")
_FRAME = re.compile(
    r'(?m)^([ \t]*)(?:File ".*", line \d+.*|line \d+|Vars supplied to .*)\n'
    r"(?P<code>(?:\1[ \t]+\S.*(?:\n|$))+)"
)
_NUMBERED_LINE = re.compile(r"(?m)^[ \t]*(?:-+> *\d+|\d+ *\|| {2}\d+) (?P<code>.*)$")
_STRING = r"""'(?:\\.|[^'\n\\])*'|"(?:\\.|[^"\n\\])*\""""
_FLAT = rf"""[^()'"\n]|{_STRING}"""
_NESTED = rf"\((?:{_FLAT}|\((?:{_FLAT}|\((?:{_FLAT})*\))*\))*\)"
# Not of an exception, which holds the cause, or of dbt's functions that only name something.
_CALL = re.compile(
    r"""(?<![\w'"])(?!(?:ref|source|var|env_var|doc)\()(?:[a-z_]\w{0,80}|[A-Z][A-Z\d_]{1,80})\("""
    rf"""(?P<code>(?:{_FLAT}|{_NESTED})*(?:['"(].*)?)"""
)

_FAILED_COMMAND = re.compile(r"(?<=Command ')(?P<code>.+)(?=' (?:returned|timed out|died))")
_ARGUMENT_LIST = re.compile(
    r"""[\[(](?=[^\]\n]{0,2000}, ['"]--?[A-Za-z])"""
    rf"(?P<code>(?:(?:{_STRING})(?:, )?)+)"
)
_OPTION_NAME = r"--[A-Za-z][\w-]{0,60}|-(?!inf|Inf)[A-Za-z]"
_WORD = r"""(?:'[^'\n]*'|"[^"\n]*"|\S)+"""
# A command of dbt's or of Pillars' is advice, and stays.
_OPTION = re.compile(
    r"""\b(?:dbt|pillars) [a-z-]+(?: --?[a-z][\w-]*(?: [\w+:.@-]+)?)+|"""
    r"""(?<=\S )(--[A-Za-z][\w-]{0,60}[= ]|-(?![iI]nf)[A-Za-z] ?)"""
    rf"""(?!-|(?:to|or|and|is|if|in|for|with|flag|option|argument|must|can|cannot)\s){_WORD}"""
)

_QUERY = re.compile(r"""(?<=[\w/])[?#](?=[\w.%\[\]-]{1,100}=)[^\s"<>]*[^\s"'<>),.:]""")
# What follows the first group is masked.
_PLACES = [
    re.compile(pattern)
    for pattern in (
        r"""(://[^\s?'"]{1,500}\?)[^\s=&"'<>)]+(?![^\s"'<>)])""",  # a query without names
        r"""(?i)(://(?=[^\s?'"]{0,200}(?:hook|/bot\d))[^\s/'"]{1,200}/)[^\s?"'<>)]+""",
        r"""(host='[^'\s]{0,100}hook.{0,200} url: /)[^\s?]+""",
        r"""((?:at or near "|mismatched input '|extraneous input ')E?')[^\n]*(?='["'])""",
        r'(at or near ")[^\n]*(?=" of jsonpath)',
        r"(PatternSyntaxException: .*\n *).*",
        r"(Original Line: ?).*",
        r"(Key \([^\n=]{1,200}\)=\()[^\n]*(?=\))",
        r"()(?<![\w.+%-])(?<!//)[\w.+%-]{1,100}(?=(?:@|%40)[\w-]{1,100}\.[^\W\d])",  # e-mail
    )
]

# Words at the start, as in `sk-proj-` or in a test's name, are no part of a token.
_TOKENS = [
    re.compile(r"(?<![\w+/.-])()([A-Za-z\d+/]{32,}=*)(?![\w+/-]|\.\w)"),
    re.compile(r"(?<![\w+-])((?:[a-z]{2,}[_-]+)*)([A-Za-z\d_+-]{20,}=*)"),
]
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ID_LABEL = re.compile(r"(?i)(?:query|job|request|run|statement|invocation).?id\W{1,4}$")


def without_private_places(message: str) -> str:
    message = _EXCERPT.sub(lambda line: line[1] + _excerpt(line[2]), message)
    message = _within(_STATEMENT, _sql, message)
    for place in (_SPARK_EXCERPT, _FRAME, _NUMBERED_LINE, _CALL):
        message = _within(place, _code, message)
    message = _within(_ARGUMENT_LIST, _command, message)
    message = _within(_FAILED_COMMAND, _command, message)
    message = _OPTION.sub(lambda option: option[1] + MASK if option[1] else option[0], message)
    message = _QUERY.sub(lambda query: re.sub(r"=[^&]+", f"={MASK}", query[0]), message)
    for place in _PLACES:
        message = place.sub(rf"\1{MASK}", message)
    for token in _TOKENS:
        message = token.sub(_token, message)
    return message


def _within(place: re.Pattern[str], mask: Callable[[str], str], message: str) -> str:
    """Masks the group `code`, with which every match ends."""
    return place.sub(lambda at: message[at.start() : at.start("code")] + mask(at["code"]), message)


def _sql(code: str) -> str:
    return _SQL_LITERALS.sub(f"'{MASK}'", code)


def _code(code: str) -> str:
    return _LITERALS.sub(f"'{MASK}'", code)


def _excerpt(line: str) -> str:
    """Of a line that may start inside a literal, nobody can tell which part is the literal."""
    is_unpaired = line.count("'") % 2 and not line.endswith("...")
    return MASK if "'" in line and (line.startswith("...") or is_unpaired) else _sql(line)


def _command(command: str) -> str:
    """The program, and the names of its options."""
    is_list = command.lstrip("[(").startswith(("'", '"'))
    words = [word[0] for word in re.finditer(_LITERALS if is_list else _WORD, command)]
    program, *arguments = [word.strip("'\"") for word in words] or [""]
    shown = [MASK if "=" in program else program]
    for argument in arguments:
        option = re.match(_OPTION_NAME, argument)
        shown.append(argument if option and option[0] == argument else MASK)
    if not is_list:
        return " ".join(shown)
    listed = ", ".join(f"'{word}'" for word in shown)
    return listed if command[0] in "'\"" else f"[{listed}]"


def _token(match: re.Match[str]) -> str:
    is_an_id = _ID_LABEL.search(match.string[max(match.start() - 30, 0) : match.start()])
    return match[1] + MASK if _is_random(match[2]) and not is_an_id else match[0]


def _is_random(token: str) -> bool:
    """Names change between digits, capitals and small letters far less often than keys do."""
    runs = re.findall(r"[A-Za-z\d]+", token)
    changes = len(_SYLLABLE.findall(token)) - len(runs)
    least = 0.2 if re.search(r"\d", token) else 0.3
    return changes > least * len("".join(runs)) or bool(re.fullmatch(r"[\da-f]{32,}", token))
