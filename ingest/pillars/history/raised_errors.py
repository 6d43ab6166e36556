"""Keeps rows out of the errors that a project's own code raises.

Such a message can have any form, so it keeps only the words that stand in that code. The same goes
for a library's exception in a Python model that can read a private column.
"""

import re
from collections.abc import Mapping
from typing import Any

from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.files import read_artifact
from pillars.dbt.artifacts.graph import package_of
from pillars.dbt.artifacts.private_places import MASK
from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.values import mapping, strings
from pillars.privacy import privacy_of

_END = r"(?=\s*(?:^\s*LINE \d+:|compiled code at |> in macro |> called by |CONTEXT: |\", query_id="
_END += r"|During handling of|The above exception| in function \w+ with handler|\Z))"
# What follows `before` may quote a row. Older adapters give an exception's text without its type.
_EXCEPTION = (
    r"(?P<before>(?:\b(?P<type>{})|Python model failed(?!:\s+Traceback)):\s+)(?P<said>.*?)" + _END
)
_SQL_ERROR = re.compile(
    r"(?P<before>\A(?:[^\n]*Error in [^\n]*\n)?"
    r"(?:\s*(?:(?:[A-Z]\w+ ){1,3}Error:?|\[[A-Z]+_[A-Z_]+\]|Trino\w+\(.*?\"))*)"
    r"(?P<said>.*?)" + _END,
    re.DOTALL | re.MULTILINE,
)
_ABOUT_CODE = r"(?!(?:Name|Attribute|Import|ModuleNotFound|Syntax|ZeroDivision|FileNotFound)Error)"
_RAISED_TYPE = re.compile(r"\braise +(?:\w+\.)*(\w+)|\b(assert)\b")
_RAISES_IN_SQL = re.compile(r"(?i)\b(?:error|raise_error|assert_true|fail)\s*\(|\bat RAISE\b")
_RAISES_IN_JINJA = re.compile(r"""raise_compiler_error\(\s*["']([^"'{%]*)""")
_QUERIES_IN_JINJA = re.compile(r"run_query|statement|get_\w*values?\b|get_query_results")
_BAD_SQL = re.compile(r"(?i)syntax.error|(?:parser|binder|catalog|compilation) error")


def mask_raised_errors(run: Run, results: Mapping[str, Any]) -> None:
    """`results` is the run's file. Its manifest is read again only if something failed."""
    failed = [row for row in run.results if row.get("error_class") and row.get("message")]
    manifest = read_artifact(run.manifest.artifact) if failed and run.manifest else {}
    compiled = {raw["unique_id"]: raw.get("compiled_code") for raw in results["results"] if failed}
    for row in failed:
        message, node_id = row["message"], row["node_id"]
        row["message"] = without_rows(message, node_id, manifest, compiled.get(node_id))
        if run.marker["message"]:  # it quotes the hooks that failed
            run.marker["message"] = run.marker["message"].replace(message, row["message"])


def without_rows(
    message: str, node_id: str, manifest: Mapping[str, Any], compiled_code: object = None
) -> str:
    """The error of this node, with the words that may have come from a row masked."""
    node = mapping(mapping(manifest.get("nodes")).get(node_id))
    macros = [
        mapping(mapping(manifest.get("macros")).get(macro_id)).get("macro_sql")
        for macro_id in strings(mapping(node.get("depends_on")).get("macros"))
        if package_of(macro_id) == package_of(node_id)
    ]
    code = "\n".join(strings([node.get("raw_code") or compiled_code, *macros]))
    words = set(re.findall(r"\w+", code))

    def masked(match: re.Match[str]) -> str:
        said = match["said"]
        foreign = [word for word in re.finditer(r"\w+", said) if word[0] not in words]
        kept = said[: foreign[0].start()] + MASK + said[foreign[-1].end() :] if foreign else said
        return match["before"] + kept

    if node.get("language") != "python" and not re.search("Traceback|Python model", message):
        is_raised = _is_raised_in_sql(message, f"{code} {compiled_code}")
        return _SQL_ERROR.sub(masked, message, count=1) if is_raised else message

    privacy = privacy_of(node_id, manifest)
    types = [name or "AssertionError" for name, _ in _RAISED_TYPE.findall(code)]
    if privacy.has_marks and classify(message) in ("python", "sql"):
        types.append(_ABOUT_CODE + r"(?:[A-Z]\w*)?(?:(?<=\w)Error|Exception)")

    def unless_a_harmless_key(match: re.Match[str]) -> str:
        """A missing key is the cause. With marks in reach, only a code such as CHF is kept."""
        is_code = re.fullmatch("'[A-Z]{2,3}'", match["said"])
        is_harmless = not privacy.has_marks or (is_code and not (node and privacy.is_marked(code)))
        return match[0] if is_harmless and match["type"] in ("KeyError", None) else masked(match)

    exception = _EXCEPTION.format("|".join([*types, "KeyError"]))
    return re.sub(exception, unless_a_harmless_key, message, flags=re.DOTALL | re.MULTILINE)


def _is_raised_in_sql(message: str, code: str) -> bool:
    openings = _RAISES_IN_JINJA.findall(code) if _QUERIES_IN_JINJA.search(code) else []
    if any((opening or "Compilation Error") in message for opening in openings):
        return True
    is_of_rows = classify(message) == "sql" and not _BAD_SQL.search(message)
    return is_of_rows and bool(_RAISES_IN_SQL.search(f"{code} {message}"))
