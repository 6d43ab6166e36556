"""Keeps only harmless words of an error that rows may have caused.

A function or a library may quote a row in any form. So a word is kept only if it stands in the
failed node's code, or is one of those that errors are made of, which error_words.txt lists.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.files import read_artifact
from pillars.dbt.artifacts.graph import package_of, type_of
from pillars.dbt.artifacts.private_places import MASK
from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.values import mapping, strings
from pillars.privacy import privacy_of

_VOCABULARY = set(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split())
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly")
_TYPE_OR_PLACEHOLDER = re.compile(
    r"u?(tiny|small|big|huge)?(int(eger)?|float|numeric|decimal|double|bool(ean)?|utf)\d{0,3}"
    r"|(var)?char|str(ing)?|text|date(time)?|time(stamp)?(tz|_\w?tz)?|interval|jsonb?|uuid|enum"
    r"|struct|variant|blob|0+|n|a|t|na|nan|null|none"
)
# Names, codes and positions, which the database writes around whatever it quotes.
_FRAMEWORK = (
    r"(?:source column|function) [\w.]+|(?:column|constraint|relation|table|index) \"[\w.]+\""
    r"|[\w.]*(?:Error|Exception)\b|^\s*at [\w.$]+\(.*\)$|\[[A-Z]+_[A-Z_.]+\]|SQLSTATE: \w+"
    r"|\d{6} \(\w{5}\)|(?i:line|position):? \d+(?::\d+)?|\[\d+:\d+\]|\[truncated: .*\]"
    r"|(?i:decimal|numeric|number|varchar|varying)\(\d+(?:, ?\d+)?\)"
)
_PIECE = re.compile(rf"""(?m){_FRAMEWORK}|(?P<quoted>(?<!\w)(['"]).*?\2(?!\w))|(?P<word>\w+)""")
_MASKS = re.compile(rf"{re.escape(MASK)}(?:[^\w'\"]*?{re.escape(MASK)})+")

_END = r"(?=\s*(?:^\s*LINE \d+:|compiled code at |> in macro |> called by |\", query_id="
_END += r"|During handling of|The above exception| in function \w+ with handler|\Z))"
_SQL_ERROR = re.compile(
    r"(?ms)(?P<before>\A(?:[^\n]*Error in [^\n]*\n)?(?:\s*Trino\w+\(.*?\")?)(?P<said>.*?)" + _END
)
# Older adapters give an exception's text without its type.
_EXCEPTION = re.compile(
    r"(?ms)(?P<before>^[ \t|]*(?:Python model failed(?!:\s+Traceback)"
    r"|(?:\w+\.)*(?P<type>[A-Z]\w*)):\s+)(?!Traceback)(?P<said>.*?)" + _END
)
_NOT_OF_ROWS = re.compile(
    r"(Name|Import|ModuleNotFound|Syntax|FileNotFound|Permission|Connection|Timeout|HTTP)Error"
)
_NOT_OF_ROWS_IN_SQL = re.compile(r"(?m)^\s*(Parser|Binder|Catalog|IO) Error|SQL compilation error")
# What a function raises may read like an error of any class.
_RAISED = re.compile(r"Invalid Input Error|at RAISE|PL/Python|USER_RAISED|GENERIC_USER|JavaScript")
_QUERIES_IN_JINJA = re.compile(r"run_query|call statement|get_\w*values?\b|get_query_results")


def mask_errors(run: Run, results: Mapping[str, Any]) -> None:
    """`results` is the run's file. Its manifest is read again only if something failed."""
    failed = [row for row in run.results if row.get("error_class") and row.get("message")]
    manifest = read_artifact(run.manifest.artifact) if failed and run.manifest else {}
    compiled = {raw["unique_id"]: raw.get("compiled_code") for raw in results["results"] if failed}
    # The run, and the nodes that were skipped, quote a hook or function that failed.
    quoting = [(run.marker, "message")]
    quoting += [(row, "detail") for row in run.results if "cause_node_id" in row]
    for row in failed:
        message, node_id = row["message"], row["node_id"]
        row["message"] = without_rows(message, node_id, manifest, compiled.get(node_id))
        for other, column in quoting:
            if other.get(column):
                other[column] = other[column].replace(message, row["message"])


def without_rows(
    message: str, node_id: str, manifest: Mapping[str, Any], compiled_code: object = None
) -> str:
    """The error of this node, with the words that may have come from a row masked."""
    code = _code_of(node_id, manifest, compiled_code)
    own_words = set(re.findall(r"\w+", code.lower()))

    def masked(match: re.Match[str]) -> str:
        said = _PIECE.sub(lambda piece: _if_harmless(piece, own_words), match["said"])
        return match["before"] + _MASKS.sub(MASK, said)

    def masked_exception(match: re.Match[str]) -> str:
        kind = match["type"] or "KeyError"
        if _NOT_OF_ROWS.fullmatch(kind) and f"raise {kind}" not in code:
            return match[0]
        # A missing key is the cause, and a code such as CHF is nobody's.
        is_code = kind == "KeyError" and re.fullmatch("'[A-Z]{2,3}'", match["said"])
        is_private = is_code and manifest and privacy_of(node_id, manifest).is_marked(code)
        return match[0] if is_code and not is_private else masked(match)

    if re.search("Traceback|Python model", message):
        return _EXCEPTION.sub(masked_exception, message)
    return _SQL_ERROR.sub(masked, message, count=1) if _may_quote_rows(message, code) else message


def _may_quote_rows(message: str, code: str) -> bool:
    if not code or not re.search(r"Error|Exception|\berror:", message):
        return False
    error_class = classify(message)
    if error_class == "compilation":
        return bool(_QUERIES_IN_JINJA.search(code))
    is_of_rows = error_class in ("sql", "python") and not _NOT_OF_ROWS_IN_SQL.search(message)
    return is_of_rows or bool(_RAISED.search(message))


def _if_harmless(piece: re.Match[str], own_words: set[str]) -> str:
    """What stands in quotes is a value or a name, so a word of errors is no excuse for it."""
    words = re.findall(r"\w+", (piece["quoted"] or piece["word"] or "").lower())
    if all(word in own_words or _TYPE_OR_PLACEHOLDER.fullmatch(word) for word in words):
        return piece[0]
    if piece["quoted"]:
        return piece[0][0] + MASK + piece[0][-1]
    stems = {words[0].removesuffix(ending) + last for ending in _ENDINGS for last in ("", "e")}
    return MASK if _VOCABULARY.isdisjoint(stems) else piece[0]


def _code_of(node_id: str, manifest: Mapping[str, Any], compiled_code: object) -> str:
    """What the user wrote for it. Compiled SQL may hold values, so that is the last resort."""
    node = mapping((mapping(manifest.get("nodes")) | mapping(manifest.get("sources"))).get(node_id))
    needs, config = mapping(node.get("depends_on")), mapping(node.get("config"))
    code = strings(node.get("raw_code") or node.get("loaded_at_field") or compiled_code)
    known = mapping(manifest.get("macros"))
    own = [key for key in strings(needs.get("macros")) if package_of(key) == package_of(node_id)]
    if type_of(node_id) == "test":  # some checks have the database raise a sentence of theirs
        own += [key for key, macro in known.items() if "sql.refuse" in str(macro)]
    macros = [mapping(known.get(key)).get("macro_sql") for key in own]
    settings = [
        *(node.get(key) for key in ("relation_name", "test_metadata")),
        *(config.get(key) for key in ("pre-hook", "post-hook", "unique_key")),
    ]
    return "\n".join([*code, *strings(macros), *map(str, filter(None, settings))]) if code else ""
