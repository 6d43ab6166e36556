"""What is said about one model. With `is_public`, it follows the rule on private values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from pillars.compare import wording
from pillars.compare.difference import Difference
from pillars.compare.wording import listing, percent
from pillars.diff.results import ModelDiff
from pillars.text.names import sounds_like_key
from pillars.text.terminal import counted

_MOST_SUMS = 2
_MOST_OF_A_KIND = 3
_LEAST_NULL_SHIFT = 0.01  # when rows come or go, every column's share of nulls moves a little
# A database's error may quote the value that it choked on, anywhere after its own words.
_QUOTATION = re.compile(r"""['"`].*|(?<=\w): .*\d.*""")


@dataclass(frozen=True)
class Sentences:
    model: ModelDiff
    is_public: bool

    def may_name(self, column: str) -> bool:
        if column == self.model.time_column:
            return self.may_measure(column)
        return not self.is_public or self.model.privacy.may_name_values(column)

    def may_measure(self, column: str) -> bool:
        """A sum can give a single value away."""
        return not self.is_public or not self.model.privacy.is_marked(column)

    @property
    def cause(self) -> str | None:
        model = self.model
        follows = f"follows {listing(model.follows, most=2)}" if model.follows else None
        edit = None if model.edit == "new" else model.edit
        return ", ".join(filter(None, [edit, follows])) or None

    @property
    def problem(self) -> str | None:
        problem = self.model.problem or ""
        heading, colon, reason = problem.partition(": ")
        if self.is_public and colon:
            return f"{heading}: {_QUOTATION.sub('...', reason)}"
        return problem or None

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
            return "; ".join([self._rows(model.difference), *self._sums(model.difference)])
        if model.columns:
            return "; ".join([*self._columns(), "no other change in the data"])
        return "no change in the data"

    @property
    def details(self) -> list[str]:
        model, lines = self.model, []
        if difference := model.difference:
            if difference.segments:
                rows = f"{difference.struck} rows"
                lines.append(wording.held_by(rows, difference.segments, self.may_name))
            lines += [*self._columns(), *self._duplicates(difference), *self._nulls(difference)]
            values = difference.values[:_MOST_OF_A_KIND]
            lines += [wording.came_and_went(found, self.may_name) for found in values]
            if not model.edit and not model.follows:
                lines.append(
                    "neither its SQL nor a parent changed: look at vars, the target and ties"
                )
            if model.may_hold_drift:
                lines.append("part of this may come from inputs that changed between the builds")
        return [*lines, *self._affected()]

    @property
    def left_out(self) -> list[str]:
        left_out, parts = self.model.left_out, []
        if left_out.inputs and self.model.status != "unstable":
            built, now = left_out.inputs
            rows = f" ({built:,} rows then, {now:,} now)" if built != now else ""
            parts.append(f"how its inputs differ from those of production's build{rows}")
        if window := left_out.window:
            words = ("before", "after") if window.has_edges else ("up to", "from")
            ends = " or ".join(
                f"{word} {_moment(bound) if self.may_name(window.column) else 'a certain time'}"
                for word, bound in zip(words, (window.first, window.last), strict=True)
                if bound
            )
            theirs, ours = left_out.rows_outside
            parts.append(
                f"rows with {window.column} {ends}, which only one build holds in full "
                f"({theirs:,} in production, {ours:,} here)"
            )
        if left_out.build_stamps:
            parts.append(f"{listing(left_out.build_stamps)}, which every build sets anew")
        if left_out.rounding:
            parts.append("floating-point rounding")
        if self.model.is_change and self.model.columns and self.model.columns.unreadable:
            parts.append(f"{listing(self.model.columns.unreadable)}, for a type it cannot compare")
        return parts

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


def _moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
