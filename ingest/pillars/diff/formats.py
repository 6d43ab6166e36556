"""A diff as text, as a pull request's comment, and as JSON. `is_public` hides private values."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pillars.compare.wording import listing, number
from pillars.diff.results import Diff, ModelDiff
from pillars.diff.sentences import Sentences, type_name
from pillars.text.terminal import counted, one_line

JSON_VERSION = 1
_LONGEST_COMMENT = 60_000  # GitHub takes 65,536
_MOST_TABLE_ROWS = 30
# What Markdown would take for markup. A mention or a link is parted by an invisible space.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&!]|(?<![^\W_])_|_(?![^\W_])")
_LINK = re.compile(r"@(?=\w)|#(?=\d)|:(?=//|\w+:)|www(?=\.)")


def summary(diff: Diff) -> str:
    if not diff.models:
        return "This target has built no model, and none was edited"
    unknown = f"; {len(diff.unknown):,} could not be compared" if diff.unknown else ""
    if unstable := sum(model.status == "unstable" for model in diff.models):
        unknown += f"; {unstable:,} cannot be built the same twice"
    if intended := sum(bool(model.intended) for model in diff.changed):
        unknown = f", {intended:,} as intended{unknown}"
    if diff.changed:
        return f"{len(diff.changed):,} of {counted(len(diff.models), 'model')} changed{unknown}"
    same = sum(model.status == "same" for model in diff.models)
    return f"No change in {counted(same, 'model')}{unknown}"


def as_text(diff: Diff, is_public: bool = True) -> str:
    lines = []
    for model in filter(_has_news, diff.models):
        said = Sentences(model, is_public)
        cause = f" ({said.cause})" if said.cause else ""
        lines.append(one_line(f"{model.name}{cause}: {said.headline}"))
        lines += [f"  {one_line(line)}" for line in _lines(said)]
    closing = [*map(one_line, _quiet_models(diff, is_public)), f"{summary(diff)}."]
    return "\n".join([*lines, *[""] * bool(lines), *closing])


def as_markdown(diff: Diff, is_public: bool = True) -> str:
    """The first causes come first, so they are the last to be cut for length."""
    told = list(filter(_has_news, diff.models))
    ending = [_escaped(line) for line in _quiet_models(diff, is_public)]
    blocks = [f"### Data diff: {summary(diff)}"]
    room = _LONGEST_COMMENT - len("".join(blocks + ending).encode())
    for place, model in enumerate(told):
        block = _block(Sentences(model, is_public))
        if (room := room - len(block.encode()) - 2) < 0:
            blocks.append(f"`pillars diff` lists {counted(len(told) - place, 'more model')}.")
            break
        blocks.append(block)
    return "\n\n".join(blocks + ending)


def as_json(diff: Diff, is_public: bool = True) -> str:
    models = [_record(Sentences(model, is_public)) for model in diff.models]
    document = {"version": JSON_VERSION, "summary": summary(diff), "models": models}
    return json.dumps(document | {"snapshots_left_out": []}, indent=2)


def _has_news(model: ModelDiff) -> bool:
    return model.status != "same" or bool(model.edit)


def _lines(said: Sentences) -> list[str]:
    return [*said.details, *(f"left out: {part}" for part in said.left_out)]


def _quiet_models(diff: Diff, is_public: bool) -> Iterator[str]:
    """Those that nobody edited and that are the same, grouped by what was left out."""
    groups: dict[str, list[str]] = {}
    for model in diff.models:
        if not _has_news(model):
            groups.setdefault("; ".join(Sentences(model, is_public).left_out), []).append(
                model.name
            )
    ordered = sorted(groups.items(), key=lambda group: bool(group[0]))
    for left_out, names in ordered[:10]:
        yield f"No change in {listing(names)}" + (f". Left out: {left_out}." if left_out else ".")
    if rest := [name for _, names in ordered[10:] for name in names]:
        yield f"No change in {listing(rest)}. The JSON format says what was left out of each."


def _block(said: Sentences) -> str:
    cause = f" ({_escaped(said.cause)})" if said.cause else ""
    lines = [f"**{_escaped(said.model.name)}**{cause}: {_escaped(said.headline)}"]
    lines += [f"- {_escaped(line)}" for line in _lines(said)]
    if changed := [column for column in _column_records(said) if column["changed"]]:
        lines += [
            f"\n<details><summary>{counted(len(changed), 'column')}</summary>\n",
            "| column | nulls | distinct values | sum |",
            "| --- | --: | --: | --: |",
        ]
        for column in changed[:_MOST_TABLE_ROWS]:
            cells = (_cell(**column[measure]) for measure in ("nulls", "distinct", "sum"))
            lines.append(f"| {_escaped(column['name'])} | {' | '.join(cells)} |")
        lines.append("\n</details>")
    return "\n".join(lines)


def _cell(before: float | None, after: float | None) -> str:
    return " → ".join(dict.fromkeys("-" if x is None else number(x) for x in (before, after)))


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    return _LINK.sub("\\g<0>\N{ZERO WIDTH SPACE}", escaped)


def _column_records(said: Sentences) -> Iterator[dict[str, Any]]:
    if not (difference := said.model.difference):
        return
    for name, old in difference.before.columns.items():
        new = difference.after.columns[name]
        sums = (old.sum, new.sum) if said.may_measure(name) else (None, None)
        yield {
            "name": name,
            "changed": name in difference.changed_columns,
            "nulls": _sides(old.nulls, new.nulls),
            "distinct": _sides(old.distinct, new.distinct),
            "sum": _sides(*sums),
        }


def _record(said: Sentences) -> dict[str, Any]:
    model, columns, difference = said.model, said.model.columns, said.model.difference
    return {
        "id": model.id,
        "name": model.name,
        "status": model.status,
        "edit": model.edit,
        "follows": model.follows,
        "summary": said.headline,
        "details": said.details,
        "left_out": said.left_out,
        "problem": said.problem,
        "intended": model.intended,
        "needs_full_refresh": model.needs_full_refresh,
        "left_behind": model.left_behind,
        "rows": _sides(model.rows_before, model.rows_after),
        "unmatched_rows": difference and _sides(difference.lost, difference.gained),
        "added_columns": columns.added if columns else [],
        "dropped_columns": columns.dropped if columns else [],
        "renamed_columns": columns.renamed if columns else {},
        "retyped_columns": {
            name: _sides(*map(type_name, types))
            for name, types in (columns.retyped if columns else {}).items()
        },
        "columns": list(_column_records(said)),
        "duplicates": [
            {"key": key, **_sides(*counts)}
            for key, counts in (difference.duplicates if difference else {}).items()
        ],
        "segments": [
            {
                "column": segment.column,
                "values": segment.values if said.may_name(segment.column) else None,
                "share": round(segment.share, 4),
            }
            for segment in (difference.segments if difference else [])
        ],
        "affected_models": model.affected_models,
        "affected_owners": model.affected_owners,
        "affected_exposures": model.affected_exposures,
    }


def _sides(before: object, after: object) -> dict[str, object]:
    return {"before": before, "after": after}
