"""What is said about one model. With `is_public`, it follows the rule on private values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from pillars.compare import wording
from pillars.compare.difference import Difference
from pillars.compare.segments import NULL
from pillars.compare.wording import listing, percent, shown
from pillars.dbt.artifacts.private_places import MASK
from pillars.diff.results import ModelDiff
from pillars.text.names import sounds_like_key
from pillars.text.terminal import counted

_MOST_SUMS = 2
_MOST_OF_A_KIND = 3
_LEAST_NULL_SHIFT = 0.01  # when rows come or go, every column's share of nulls moves a little


@dataclass(frozen=True)
class Sentences:
    model: ModelDiff
    is_public: bool

    def may_name(self, column: str) -> bool:
        if column == self.model.time_column:
            return self.may_measure(column)
        return not self.is_public or all(p.may_name_values(column) for p in self.model.privacy)

    def may_measure(self, column: str) -> bool:
        """A sum can give a single value away."""
        return not self.is_public or not any(p.is_marked(column) for p in self.model.privacy)

    def value(self, column: str, value: str) -> str:
        """One row's value. Even the time of a single row is more than a day's count tells."""
        is_shown = not self.is_public or all(p.may_name_values(column) for p in self.model.privacy)
        return value if is_shown or value == NULL else MASK

    @property
    def cause(self) -> str | None:
        model = self.model
        follows = f"follows {listing(model.follows, most=2)}" if model.follows else None
        edit = None if model.edit == "new" else model.edit
        return ", ".join(filter(None, [edit, follows])) or None

    @property
    def problem(self) -> str | None:
        problem = self.model.problem
        if self.model.error:
            error = wording.unquoted(self.model.error) if self.is_public else self.model.error
            return f"{problem} {error}" if problem else error
        return problem

    @property
    def headline(self) -> str:
        model = self.model
        if model.status == "unknown":
            return f"could not compare: {self.problem}"
        if model.status == "new":
            return f"new, with {counted(model.rows_after or 0, 'row')}"
        if model.status == "removed":
            return "removed"
        if model.status == "unstable":
            return "it differs each time that its SQL is run, which the pull request did not touch"
        if model.difference:
            return self._size(model.difference)
        if model.columns:
            return "; ".join([*self._columns(), "no other change in the data"])
        return "the same rows, in another table" if model.left_behind else "no change in the data"

    @property
    def details(self) -> list[str]:
        model, lines = self.model, []
        if difference := model.difference:
            if model.status == "unknown":
                lines.append(f"against production's table: {self._size(difference)}")
            if difference.segments:
                rows = f"{difference.struck} rows"
                lines.append(wording.held_by(rows, difference.segments, self.may_name))
            lines += [*self._columns(), *self._duplicates(difference), *self._nulls(difference)]
            values = difference.values[:_MOST_OF_A_KIND]
            lines += [wording.came_and_went(found, self.may_name) for found in values]
            lines += [*self._moves(difference), *self._examples(difference)]
            if model.may_hold_drift:
                lines.append("part of this may come from inputs that changed between the builds")
        return [*lines, *self._affected(), *self._steps()]

    @property
    def left_out(self) -> list[str]:
        left_out, parts = self.model.left_out, []
        if left_out.inputs:
            built, now = left_out.inputs
            rows = f" ({built:,} rows then, {now:,} now)" if built != now else ""
            parts.append(f"how its inputs differ from those of production's build{rows}")
        if left_out.window:
            column, first = left_out.window
            day = f"{first:%Y-%m-%d}" if self.may_measure(column) else "a certain day"
            parts.append(f"rows with {column} before {day}, which neither code gives in this build")
        if left_out.build_stamps:
            parts.append(f"{listing(left_out.build_stamps)}, which every build sets anew")
        if left_out.excluded:
            parts.append(f"{listing(left_out.excluded)}, as you asked")
        if left_out.tolerance:
            parts.append(f"differences in numbers of up to {left_out.tolerance * 100:g}%")
        elif left_out.rounding:
            parts.append("floating-point rounding, or the order of JSON keys")
        if left_out.incremental_part:
            parts.append("the edit to its incremental runs, which a full build does not try")
        if left_out.snapshot_past:
            parts.append("the past that the snapshot has recorded in production")
        if self.model.is_change and self.model.columns and self.model.columns.unreadable:
            parts.append(f"{listing(self.model.columns.unreadable)}, for a type it cannot compare")
        return parts

    def _size(self, difference: Difference) -> str:
        return "; ".join([self._rows(difference), *self._sums(difference)])

    def _moves(self, difference: Difference) -> Iterator[str]:
        for column, moves in groupby(difference.moves, lambda move: move.column):
            if self.may_name(column):
                told = [
                    f"from {shown(m.before)} to {shown(m.after)} in {counted(m.rows, 'row')}"
                    for m in moves
                ]
                yield f"{column} went {listing(told)}"

    def _examples(self, difference: Difference) -> Iterator[str]:
        for example in difference.examples:
            if not any(self.value(name, "") != MASK for name in example.values):
                continue
            key = (f"{name} = {shown(self.value(name, v))}" for name, v in example.key.items())
            changes = (
                f"{name} " + " → ".join(shown(self.value(name, value)) for value in values)
                for name, values in example.values.items()
            )
            yield f"where {' and '.join(key)}: {', '.join(changes)}"

    def _steps(self) -> Iterator[str]:
        model = self.model
        if model.left_behind:
            yield f"production's {model.left_behind} stays behind, and nothing will build it"
        if model.needs_full_refresh:
            yield (
                "production's old rows will look like this only after "
                f"`dbt build --full-refresh --select {model.name}+`"
            )
        if model.intended:
            yield f"intended: {model.intended}"
        elif (
            model.is_declarable and model.status != "removed" and (model.edit or not model.follows)
        ):
            yield 'if this is meant, add to its config: meta: {pillars: {intended: "the reason"}}'

    def _rows(self, difference: Difference) -> str:
        before, after = difference.before.rows, difference.after.rows
        if before != after:
            replaced = min(difference.lost, difference.gained)
            others = f", and {counted(replaced, 'row')} with other values" if replaced else ""
            return wording.rows_change(before, after) + others
        columns = f" in {listing(difference.changed_columns)}" * bool(difference.changed_columns)
        verb = "swapped values" if difference.only_moved else "changed"
        return f"{difference.lost:,} of {counted(before, 'row')} {verb}{columns}"

    def _sums(self, difference: Difference) -> list[str]:
        """Those that moved most."""
        moves = []
        for name in difference.changed_columns:
            old, new = (side.columns[name].sum for side in (difference.before, difference.after))
            if old is None or new is None or sounds_like_key(name) or not self.may_measure(name):
                continue
            if (size := abs(new - old) / (max(abs(old), abs(new)) or 1)) > 1e-12:
                is_whole = old.is_integer() and new.is_integer()  # money before counts and years
                moves.append((is_whole, -size, wording.sum_change(name, old, new)))
        return [sentence for *_, sentence in sorted(moves)[:_MOST_SUMS]]

    def _columns(self) -> Iterator[str]:
        if not (columns := self.model.columns):
            return
        changes = {
            "added": columns.added,
            "dropped": columns.dropped,
            "renamed": [f"{old} to {new}" for old, new in columns.renamed.items()],
            "retyped": [
                f"{name} from {type_name(old)} to {type_name(new)}"
                for name, (old, new) in columns.retyped.items()
            ],
        }
        for verb, names in changes.items():
            if names:
                yield f"{verb} the column{'s' * (len(names) > 1)} {listing(names, most=10)}"

    def _duplicates(self, difference: Difference) -> Iterator[str]:
        for key, (before, after) in difference.duplicates.items():
            subject = f"the key {', '.join(key)} has" if key else "it has"
            count = counted(after, "duplicate" if key else "duplicate row")
            yield f"{subject} {count}, and had {f'{before:,}' if before else 'none'}"

    def _nulls(self, difference: Difference) -> list[str]:
        before, after, shifts = difference.before, difference.after, []
        for name in difference.changed_columns if before.rows and after.rows else ():
            old, new = (side.columns[name].nulls / side.rows for side in (before, after))
            is_plain = before.rows == after.rows or not old or not new
            if abs(new - old) > (0 if is_plain else _LEAST_NULL_SHIFT):
                sentence = f"{name} is null in {percent(new)} of rows, and was in {percent(old)}"
                shifts.append((-abs(new - old), sentence))
        return [sentence for _, sentence in sorted(shifts)[:_MOST_OF_A_KIND]]

    def _affected(self) -> Iterator[str]:
        model, parts = self.model, []
        if names := model.affected_models:
            owners = f" ({listing(model.affected_owners)})" if model.affected_owners else ""
            parts.append(counted(len(names), "model") + owners)
        if exposures := model.affected_exposures:
            named = [f"{name} ({owner})" if owner else name for name, owner in exposures.items()]
            parts.append(f"the exposure{'s' * (len(named) > 1)} {listing(named)}")
        if parts:
            yield f"affects {' and '.join(parts)}"


def type_name(name: str) -> str:
    """Without the values that an enum's type lists."""
    return re.sub(r"(?s)enum\(.*\)", "enum", name.lower())
