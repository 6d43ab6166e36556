"""A diff as text, as a pull request's comment, and as JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict

from pillars.compare.wording import listing, number
from pillars.diff.results import Diff, ModelDiff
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


def as_text(diff: Diff) -> str:
    lines = []
    for model in filter(_has_news, diff.models):
        lines.append(one_line(f"{model.name}{_headline(model)}"))
        lines += [f"  {one_line(line)}" for line in _lines(model)]
    closing = [*map(one_line, _quiet_models(diff)), f"{summary(diff)}."]
    return "\n".join([*lines, *[""] * bool(lines), *closing])


def as_markdown(diff: Diff) -> str:
    """The first causes come first, so they are the last to be cut for length."""
    told = list(filter(_has_news, diff.models))
    ending = [_escaped(line) for line in _quiet_models(diff)]
    blocks = [f"### Data diff: {summary(diff)}"]
    room = _LONGEST_COMMENT - len("".join(blocks + ending).encode())
    for place, block in enumerate(map(_block, told)):
        if (room := room - len(block.encode()) - 2) < 0:
            blocks.append(f"`pillars diff` lists {counted(len(told) - place, 'more model')}.")
            break
        blocks.append(block)
    return "\n\n".join(blocks + ending)


def as_json(diff: Diff) -> str:
    document = {"version": JSON_VERSION, "summary": summary(diff), **asdict(diff)}
    return json.dumps(document | {"snapshots_left_out": []}, indent=2)


def _has_news(model: ModelDiff) -> bool:
    return model.status != "same" or bool(model.edit)


def _headline(model: ModelDiff) -> str:
    """What follows its name."""
    causes = [model.edit] if model.edit and model.edit != "new" else []
    causes += [f"follows {listing(model.follows, most=2)}"] if model.follows else []
    return f" ({', '.join(causes)})" * bool(causes) + f": {model.summary}"


def _lines(model: ModelDiff) -> list[str]:
    return [*model.details, *(f"left out: {part}" for part in model.left_out)]


def _quiet_models(diff: Diff) -> Iterator[str]:
    """Those that nobody edited and that are the same, grouped by what was left out."""
    groups: dict[str, list[str]] = {}
    for model in diff.models:
        if not _has_news(model):
            groups.setdefault("; ".join(model.left_out), []).append(model.name)
    ordered = sorted(groups.items(), key=lambda group: bool(group[0]))
    for left_out, names in ordered[:10]:
        yield f"No change in {listing(names)}" + (f". Left out: {left_out}." if left_out else ".")
    if rest := [name for _, names in ordered[10:] for name in names]:
        yield f"No change in {listing(rest)}. The JSON format says what was left out of each."


def _block(model: ModelDiff) -> str:
    name, headline = _escaped(model.name), _escaped(_headline(model))
    lines = [f"**{name}**{' ' * headline.startswith('(')}{headline}"]
    lines += [f"- {_escaped(line)}" for line in _lines(model)]
    if changed := [column for column in model.columns if column["changed"]]:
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
