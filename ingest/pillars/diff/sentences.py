"""Puts a model's difference into its result, in words and figures, without its private values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pillars.compare import wording
from pillars.compare.columns import ColumnChanges
from pillars.compare.difference import Difference
from pillars.compare.segments import NULL
from pillars.compare.wording import listing, percent, shown
from pillars.dbt.artifacts.private_places import MASK
from pillars.diff.results import ModelDiff, sides
from pillars.privacy import Privacy
from pillars.text.names import sounds_like_key
from pillars.text.terminal import counted

_MOST_SUMS = 2
_MOST_OF_A_KIND = 3
_LEAST_NULL_SHIFT = 0.01  # when rows come or go, every column's share of nulls moves a little


def tell_columns(model: ModelDiff, columns: ColumnChanges) -> list[str]:
    # An enum's type lists its values.
    types = {
        name: [re.sub(r"(?s)enum\(.*\)", "enum", kind.lower()) for kind in kinds]
        for name, kinds in columns.retyped.items()
    }
    model.added_columns, model.dropped_columns = columns.added, columns.dropped
    model.renamed_columns = columns.renamed
    model.retyped_columns = {name: sides(*kinds) for name, kinds in types.items()}
    changes = {
        "added": columns.added,
        "dropped": columns.dropped,
        "renamed": [f"{old} to {new}" for old, new in columns.renamed.items()],
        "retyped": [f"{name} from {old} to {new}" for name, (old, new) in types.items()],
    }
    return [
        f"{verb} the column{'s' * (len(names) > 1)} {listing(names, most=10)}"
        for verb, names in changes.items()
        if names
    ]


def consequences(model: ModelDiff) -> Iterator[str]:
    affected = []
    if names := model.affected_models:
        owners = f" ({listing(model.affected_owners)})" if model.affected_owners else ""
        affected.append(counted(len(names), "model") + owners)
    if exposures := model.affected_exposures:
        named = [f"{name} ({owner})" if owner else name for name, owner in exposures.items()]
        affected.append(f"the exposure{'s' * (len(named) > 1)} {listing(named)}")
    if affected:
        yield f"affects {' and '.join(affected)}"
    if model.left_behind:
        yield f"production's {model.left_behind} stays behind, and nothing will build it"
    if model.needs_full_refresh:
        command = f"dbt build --full-refresh --select {model.name}+"
        yield f"production's old rows will look like this only after `{command}`"
    if model.intended:
        yield f"intended: {model.intended}"
    elif model.can_be_intended and model.status != "removed" and (model.edit or not model.follows):
        yield 'if this is meant, add to its config: meta: {pillars: {intended: "the reason"}}'


@dataclass(frozen=True)
class Sentences:
    difference: Difference
    privacy: Sequence[Privacy]  # by each build; all must allow a value

    def tell(self, model: ModelDiff, of_columns: Sequence[str]) -> str:
        """Fills in the model's details and figures, and returns the size of its change."""
        found = self.difference
        if segments := [one.shown_if(self._names(one.column)) for one in found.segments]:
            model.details += [wording.held_by(f"{found.struck} rows", segments)]
        model.details += of_columns
        for key, (before, after) in found.duplicates.items():
            subject = f"the key {', '.join(key)} has" if key else "it has"
            count = counted(after, "duplicate" if key else "duplicate row")
            model.details += [f"{subject} {count}, and had {f'{before:,}' if before else 'none'}"]
            model.duplicates += [{"key": key, **sides(before, after)}]
        values = [wording.came_and_went(one, self._shows(one.column)) for one in found.values]
        model.details += [*self._nulls(), *values[:_MOST_OF_A_KIND], *self._changed_rows()]
        model.unmatched_rows = sides(found.lost, found.gained)
        model.segments = [
            {
                "column": segment.column,
                "values": segment.values if self._names(segment.column) else None,
                "share": round(segment.share, 4),
            }
            for segment in found.segments
        ]
        for name, old in found.before.columns.items():
            new = found.after.columns[name]
            model.columns.append(
                {
                    "name": name,
                    "changed": name in found.changed_columns,
                    "nulls": sides(old.nulls, new.nulls),
                    "distinct": sides(old.distinct, new.distinct),
                    "sum": sides(old.sum, new.sum) if self._measures(name) else sides(),
                }
            )
        return "; ".join([self._rows(), *self._sums()])

    def _measures(self, column: str) -> bool:
        """Whether its sum and its days may be given. A sum can give a single value away."""
        return not any(privacy.is_marked(column) for privacy in self.privacy)

    def _shows(self, column: str) -> bool:
        return all(privacy.may_name_values(column) for privacy in self.privacy)

    def _names(self, column: str) -> bool:
        """Whether a group of rows may be named by it, as by their day."""
        is_time = column == self.difference.time_column
        return self._measures(column) if is_time else self._shows(column)

    def _changed_rows(self) -> Iterator[str]:
        def value(column: str, text: str) -> str:
            return shown(text if self._shows(column) or text == NULL else MASK)

        for column, moves in self.difference.moves.items():
            told = [f"from {shown(a)} to {shown(b)} in {counted(n, 'row')}" for a, b, n in moves]
            if told and self._shows(column):
                yield f"{column} went {listing(told)}"
        for key, values in self.difference.examples:
            if any(map(self._shows, values)):
                where = " and ".join(f"{name} = {value(name, text)}" for name, text in key.items())
                changes = (f"{n} {value(n, a)} → {value(n, b)}" for n, (a, b) in values.items())
                yield f"where {where}: {', '.join(changes)}"

    def _rows(self) -> str:
        found = self.difference
        before, after = found.before.rows, found.after.rows
        if before != after:
            replaced = min(found.lost, found.gained)
            others = f", and {counted(replaced, 'row')} with other values" if replaced else ""
            return wording.rows_change(before, after) + others
        columns = f" in {listing(found.changed_columns)}" * bool(found.changed_columns)
        verb = "swapped values" if found.only_moved else "changed"
        return f"{found.lost:,} of {counted(before, 'row')} {verb}{columns}"

    def _sums(self) -> list[str]:
        """Those that moved most."""
        found, moves = self.difference, []
        for name in found.changed_columns:
            old, new = (side.columns[name].sum for side in (found.before, found.after))
            if old is None or new is None or sounds_like_key(name) or not self._measures(name):
                continue
            if (size := abs(new - old) / (max(abs(old), abs(new)) or 1)) > 1e-12:
                is_whole = old.is_integer() and new.is_integer()  # money before counts and years
                moves.append((is_whole, -size, wording.sum_change(name, old, new)))
        return [sentence for *_, sentence in sorted(moves)[:_MOST_SUMS]]

    def _nulls(self) -> list[str]:
        before, after, shifts = self.difference.before, self.difference.after, []
        for name in self.difference.changed_columns if before.rows and after.rows else ():
            old, new = (side.columns[name].nulls / side.rows for side in (before, after))
            is_plain = before.rows == after.rows or not old or not new
            if abs(new - old) > (0 if is_plain else _LEAST_NULL_SHIFT):
                sentence = f"{name} is null in {percent(new)} of rows, and was in {percent(old)}"
                shifts.append((-abs(new - old), sentence))
        return [sentence for _, sentence in sorted(shifts)[:_MOST_OF_A_KIND]]
