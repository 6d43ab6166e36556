"""Masks what releases up to 0.3 stored, by today's rules. It is the one change ever made to facts.

Marks are read from the project's manifest. Without one, a column is judged by its name alone.
"""

import json
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import md5
from typing import Any

from pillars.dbt.artifacts.files import read_json
from pillars.dbt.artifacts.private_places import MASK
from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import mapping, strings
from pillars.errors import PillarsError
from pillars.history.batches import batches
from pillars.history.error_words import without_rows
from pillars.history.key import ensure_key, stored_key
from pillars.history.layout import FINDINGS, RESULTS
from pillars.history.migration.rewriting import Update, update
from pillars.history.store import History
from pillars.privacy import Privacy, personal_values, privacy_of

_MESSAGES = {"message", "error_message", "note", "acknowledged_note"}
_ADDRESSES = {"run_url", "last_run_url"}
_SENTENCES = {"detail", "headline", "failing_periods"}
_DOCUMENTS = {"bad_findings", "failing_rows", "incident", "baseline"}
_MASKED = {*_MESSAGES, *_ADDRESSES, *_SENTENCES, *_DOCUMENTS, "partition_key"}
# Only a sentence with one of these can hold a value, and most have none.
_CLUES = ("[", " = ", "(expected ", ") of ", " typical ", " total ", "rror", "failed")
_MEASURES = ("expected", "lower_bound", "upper_bound", "observed")
_STORED = r"pillars_stored(_[a-z]+)+"
_CHARACTERS_PER_STATEMENT = 200_000

_CAUSE = re.compile(r"(?<=run failed: ).+")
_HEADING = "Database Error in it\n"  # which a cause has lost
_GROUP = re.compile(r"(?<= \[).+?(?=\] )")
_SEGMENT = re.compile(
    r"\b(?:has|with|replace|holds?) (?P<column>(?:(?! with | holds? ).){1,100}?) = (?P<value>.+?)"
    r"(?= in (?:only )?[\d.]+% of rows| (?:on|in|in the .{4,12} from) \d{4}-\d\d|\. Also|…|$)",
    re.MULTILINE,
)
_MIX = re.compile(r"(?P<opening>mix of (?P<column>.+?) (?:on|in) .*?\d: )(?P<movers>.+)")
_MOVER = re.compile(r".+?( is [\d.]+% \(expected [\d.]+%\)(?:, )?|…?$)")
_OF_VALUES = r"(?:min|max|median|p[\d.]+|avg|sum|typical)"
_FIGURE = r"-?\d(?:[\d,.e+-]*\d)?"
_MEASURED = re.compile(
    rf"(?P<opening>has (?:{_OF_VALUES}\((.+?)\)|a (?:typical|total) (?!length)(.+?)) of )"
    rf"{_FIGURE}(?P<when> (?:on|in) [^;,\n\t]*)?(?:; expected(?: \(?[a-z]+| \(?{_FIGURE}\)?)+)?"
)
_PLAIN_DIGESTS = re.compile(r"#[\da-f]{6}|(?=.*[a-f])[\da-f]{12}")
_VALUE_DIGEST = re.compile(r"\b[\da-f]{6}\b")
_UNREAD_PARTS = ("entries", "levels", "profiles")  # of a record; these listed values
_SIZES = (6, 7, 9, 10)  # the places of a column's magnitude and sums in its entry of a profile


def mask_stored(history: History) -> None:
    """It can be killed and run again."""
    masks, literal = _Masks(history), history.literal
    newest = history.rows(f"""
        select baseline_key, max(run_at) as run_at from {history.relation(RESULTS)}
        where baseline is not null and test_name = 'pillars.table_anomalies' group by 1""")
    # A check needs only its newest record. It measures its profiles again.
    outdated = [
        f"baseline_key = {literal(row['baseline_key'])} and run_at < {literal(row['run_at'])}"
        for row in newest
    ]
    of_marked = f"asset_id in ({', '.join(map(literal, ['', *masks.marked]))})"
    update(
        history,
        RESULTS,
        [
            *(
                Update("baseline", "null", f"{where} and baseline is not null")
                for where in outdated
            ),
            Update("period_digests", "null", f"{of_marked} and period_digests is not null"),
        ],
    )
    series = history.rows(f"""
        select distinct asset_id, check_name, metric from {history.relation(FINDINGS)}
        where {of_marked} and observed is not null and metric is not null""")
    private = [
        " and ".join(f"{name} = {literal(value)}" for name, value in row.items())
        for row in series
        if masks.measures_private_column(**row)
    ]
    update(history, FINDINGS, [Update(name, "null", at) for at in private for name in _MEASURES])
    stored = [name.lower() for name in history.tables if re.fullmatch(_STORED, name.lower())]
    for table, columns in history.columns_of(*stored).items() if stored else ():
        asset = "asset_id" if "asset_id" in columns else "null"
        texts = (_updates(history, masks, table, name, asset) for name in sorted(columns & _MASKED))
        update(history, table, [one for updates in texts for one in updates])


def mask_older_run(history: History, run: Run, manifest: dict[str, Any]) -> None:
    """A run of an earlier release's checks, before it is stored."""
    masks = _Masks(history, manifest)
    for result, payload in run.payloads:
        asset_id = result.get("asset_id", "")
        for row in (result, *payload.findings):
            row |= {k: masks.cell(k, row[k], asset_id) for k in _MASKED & row.keys() if row[k]}
            if masks.measures_private_column(asset_id, result["check_name"], row.get("metric")):
                row |= dict.fromkeys(_MEASURES)
        if asset_id in masks.marked:
            result.pop("period_digests", None)


def masked_memory(history: History, memory: dict[str, Any]) -> dict[str, Any]:
    """The memory that format 2 kept with a state, as plain JSON."""
    return dict(_Masks(history).document(memory, ""))


def _updates(
    history: History, masks: "_Masks", table: str, column: str, asset: str
) -> Iterator[Update]:
    literal = history.literal
    clues = " or ".join(f"{column} like '%{clue}%'" for clue in _CLUES)
    wanted = clues if column in _SENTENCES else f"{column} is not null"
    changes: dict[str | None, dict[str, str]] = defaultdict(dict)
    for row in history.rows(f"""
        select distinct {asset} as asset_id, {column} as content
        from {history.relation(table)} where {wanted}"""):
        if (masked := masks.cell(column, row["content"], row["asset_id"] or "")) != row["content"]:
            changes[row["asset_id"]][literal(row["content"])] = literal(masked)
    for asset_id, pairs in changes.items():
        of_asset = f"{asset} = {literal(asset_id)}" if asset_id else f"{asset} is null"
        for batch in batches(pairs, lambda old: max(len(old), 1000), _CHARACTERS_PER_STATEMENT):
            cases = " ".join(f"when {old} then {pairs[old]}" for old in batch)
            where = f"{of_asset} and {column} in ({', '.join(batch)})"
            yield Update(column, f"case {column} {cases} end", where)


class _Masks:
    """Stored text names its table only in words, so `about` is any text that does."""

    def __init__(self, history: History, manifest: dict[str, Any] | None = None) -> None:
        ensure_key(history)
        self._key = (not history.options.is_apart and stored_key(history)) or secrets.token_hex(16)
        self._scrub = Scrubber(history.options.variables)
        self._manifest = manifest or {}
        with suppress(OSError, PillarsError):
            self._manifest = manifest or read_json(history.options.target_folder / "manifest.json")
        nodes = mapping(self._manifest.get("nodes")) | mapping(self._manifest.get("sources"))
        self._tables: dict[str, dict[str, Privacy]] = defaultdict(dict)  # by word, and then by id
        self._hiding: set[str] = set()  # the assets with a check by a private column
        self.marked: set[str] = set()  # the assets with a check and a private column
        self._columns: dict[str, str] = {}  # by the name of the check that stands under it
        open_checks = []
        for test in nodes.values():
            generic = mapping(test.get("test_metadata"))
            if generic.get("namespace") != "pillars":
                continue
            arguments = mapping(generic.get("kwargs"))
            groups = strings(arguments.get("partition_by"))
            self._columns[test["name"]] = str(arguments.get("column_name"))
            for asset_id in strings(test.get("attached_node") or test["depends_on"]["nodes"]):
                node = mapping(nodes.get(asset_id))
                privacy = privacy_of(asset_id, self._manifest)
                for name in strings([node.get(key) for key in ("name", "alias", "identifier")]):
                    privacy = self._tables[_words(name)[-1]].setdefault(asset_id, privacy)
                if any(map(privacy.hides_groups, groups)):
                    self._hiding.add(asset_id)
                elif groups:
                    open_checks.append(test["name"])
                if privacy.has_marks or asset_id in self._hiding:
                    self.marked.add(asset_id)
        self._open_groups = {
            row["partition_key"]
            for row in history.rows(f"""
                select distinct partition_key from {history.relation(FINDINGS)}
                where check_name in ({", ".join(map(history.literal, ["", *open_checks]))})""")
        }
        self._by_name = privacy_of("any", {"nodes": {"any": {}}})
        self._may_name = cache(self._may_name_in)
        self._personal = re.compile(personal_values())

    def measures_private_column(self, asset_id: str, check_name: str, metric: str | None) -> bool:
        kind = re.fullmatch(rf"{_OF_VALUES}(?:\((.+)\))?", metric or "")
        column = kind and (kind[1] or self._columns.get(check_name))
        return bool(column and self._is_private(column, asset_id))

    def cell(self, column: str, content: str, about: str) -> str:
        if column in ("partition_key", "partition"):
            return self._group(content, about)
        if column in _MESSAGES:
            return without_rows(self._scrub.message(content) or content, about, self._manifest)
        if column in _ADDRESSES:
            return self._scrub(content) or content
        if column in _DOCUMENTS:
            with suppress(ValueError):
                stored = json.loads(content)
                masked = (self._record if column == "baseline" else self.document)(stored, about)
                return content if masked == stored else json.dumps(masked)
        if column == "failing_periods":
            return "\n".join(self._failing_period(line, about) for line in content.split("\n"))
        return self._sentence(content, about)

    def document(self, value: Any, about: str) -> Any:
        if isinstance(value, list):
            return [self.document(item, about) for item in value]
        if isinstance(value, str):
            if value.count("|") >= 3 and "\n" not in value:  # a finding's kind, with its values
                return self._kind(value, about)
            return self._sentence(value, about) if " " in value else value
        if not isinstance(value, dict):
            return value
        root = mapping(value.get("root")) or value
        about = root.get("asset_id") or value.get("sentence") or about
        masked: dict[str, Any] = {}
        for key, inner in value.items():
            if isinstance(inner, str) and key == "subject":
                masked[key] = self._subject(inner, value.get("metric") or "", about)
            elif isinstance(inner, str) and key == "failing_rows" and inner.startswith("select"):
                masked[key] = self._scrub.message(inner) if self._hides(about) else inner
            elif isinstance(inner, str) and key in {*_MASKED, "partition"}:
                masked[key] = self.cell(key, inner, about)
            else:
                is_id = key.startswith(("source.", "model.", "seed.", "snapshot."))
                masked[self.document(key, about)] = self.document(inner, key if is_id else about)
        if masked.get("partition_key") != value.get("partition_key") and "partition_by" in value:
            masked["partition_by"] = []  # its SQL would no longer find that group
        if "observed" in value and self._is_private(str(value.get("column")), about):
            is_of_values = re.fullmatch(_OF_VALUES, str(value.get("metric")))
            masked |= dict.fromkeys(_MEASURES if is_of_values else ())
        if masked.get("digest") and not self.marked.isdisjoint(self._privacies(about)):
            masked["digest"] = "0"  # of a period's groups and measures
        return masked

    def _record(self, value: Any, about: str, names: Sequence[str] = ()) -> Any:
        """What `table_anomalies` leaves for its next run. `names` are its profiles' columns."""
        if not isinstance(value, dict):
            return value
        names = [name for name, _ in value.get("columns") or ()] or names
        record = {
            k: self._record(v, about, names) for k, v in value.items() if k not in _UNREAD_PARTS
        }
        if isinstance(record.get("text"), str):
            entries = (
                self._entry(one.split(" "), about, names) for one in record["text"].split(",")
            )
            record["text"] = ",".join(map(" ".join, entries))
        for key in [*mapping(record.get("labels"))]:  # a column's name, and a value's digest
            if not self._may_name(key.rpartition(" ")[0], about):
                del record["labels"][key]
        return record

    def _entry(self, parts: list[str], about: str, names: Sequence[str]) -> list[str]:
        """Of a profile: a column's number, and then `=` and its measures, or a value's digest."""
        if not parts[0].isdigit() or parts[0] == "0":
            return parts
        name = dict(enumerate(names, start=1)).get(int(parts[0]), "")
        if parts[1] != "=":
            is_named = self._may_name(name, about)
            return parts if is_named else [parts[0], self._keyed(parts[1]), *parts[2:]]
        is_private = any(
            {"column", "table"} & one.of(name) for one in self._privacies(about).values()
        )
        return ["" if is_private and place in _SIZES else part for place, part in enumerate(parts)]

    def _failing_period(self, line: str, about: str) -> str:
        period, symptom, group, sentence = [*line.split("\t", 3), "", "", ""][:4]
        masked = [period, symptom, self._group(group, about), self._sentence(sentence, about)]
        return "\t".join(masked) if line.count("\t") >= 3 else line

    def _kind(self, kind: str, about: str) -> str:
        start, _, subject = kind.rpartition("|")
        start, _, group = re.sub(r" \| ", "\0", start).rpartition("|")
        group = self._group(group.replace("\0", " | "), about)
        return f"{start}|{group}|{self._subject(subject, start, about)}"

    def _sentence(self, text: str, about: str) -> str:
        def cause(match: re.Match[str]) -> str:
            error = without_rows(_HEADING + match[0], about, self._manifest)
            return error.removeprefix(_HEADING)

        text = _CAUSE.sub(cause, text)
        about = text if self._privacies(text) else about

        def segment(match: re.Match[str]) -> str:
            is_named = self._may_name(match["column"], about) or match["value"] in ("0", "-1")
            return match[0] if is_named else match[0].removesuffix(match["value"]) + MASK

        def mix(match: re.Match[str]) -> str:
            if self._may_name(match["column"], about):
                return match[0]
            return match["opening"] + _MOVER.sub(rf"{MASK}\1", match["movers"])

        def measured(match: re.Match[str]) -> str:
            is_private = self._is_private(match[2] or match[3], about)
            return match["opening"] + MASK + (match["when"] or "") if is_private else match[0]

        text = _GROUP.sub(lambda group: self._group(group[0], about), text)
        text = _MIX.sub(mix, _SEGMENT.sub(segment, _MEASURED.sub(measured, text)))
        return self._scrub.message(text) or text if re.search(r"Error|failed:", text) else text

    def _group(self, key: str, about: str) -> str:
        """As the checks now label it, so that its incidents and acceptances go on."""
        is_personal = self._personal.search(key)
        is_open = key in self._open_groups and not is_personal
        if not key or is_open or re.fullmatch(r"#[\da-f]{12}", key):
            return key
        if _PLAIN_DIGESTS.fullmatch(key) or (self._hides(about) and re.fullmatch(r"\d{12}", key)):
            halves = key.lstrip("#")[:6], key[-6:]
        elif is_personal or self._hides(about):
            halves = _digest(key), _digest(f"{key}.")
        else:
            return key
        return "#" + "".join(map(self._keyed, halves))

    def _subject(self, subject: str, metric: str, about: str) -> str:
        column = re.search(r"(?<=\().+(?=\))|(?<=segment_pct:).+?(?=:)", f"{subject} {metric}")
        if column and self._may_name(column[0], about):
            return subject
        is_open = not column and not self._hides(about)
        return subject if is_open else _VALUE_DIGEST.sub(lambda old: self._keyed(old[0]), subject)

    def _keyed(self, digest: str) -> str:
        return _digest(self._key + digest)

    def _hides(self, about: str) -> bool:
        return not self._hiding.isdisjoint(self._privacies(about))

    def _is_private(self, column: str, about: str) -> bool:
        return any("column" in privacy.of(column) for privacy in self._privacies(about).values())

    def _may_name_in(self, column: str, about: str) -> bool:
        privacies = self._privacies(about).values() or [self._by_name]
        return all(privacy.may_name_values(column) for privacy in privacies)

    def _privacies(self, about: str) -> dict[str, Privacy]:
        return {k: v for word in _words(about) for k, v in self._tables.get(word, {}).items()}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower()) or [""]


def _digest(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()[:6]
