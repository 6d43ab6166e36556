"""The answer of `pillars diff`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pillars.compare.columns import ColumnChanges
from pillars.compare.difference import Difference
from pillars.compare.wording import listing
from pillars.errors import PillarsError
from pillars.privacy import Privacy
from pillars.text.terminal import counted

Status = Literal["same", "changed", "new", "removed", "unstable", "unknown"]


@dataclass
class LeftOut:
    """What differs, or may, and is not counted."""

    inputs: tuple[int, int] | None = None  # production's rows: as built, and from today's inputs
    window: tuple[str, datetime] | None = None  # a column, and where this build's rows begin
    build_stamps: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    rounding: bool = False
    tolerance: float = 0
    incremental_part: bool = False  # an edit to what only an incremental run does
    snapshot_past: bool = False


@dataclass
class ModelDiff:
    id: str
    name: str
    status: Status = "unknown"
    edits: list[str] = field(default_factory=list)  # such as "SQL" or "macro cents"
    is_added: bool = False
    former_name: str | None = None
    rows_before: int | None = None
    rows_after: int | None = None
    columns: ColumnChanges | None = None
    difference: Difference | None = None  # None if the rows are the same
    left_out: LeftOut = field(default_factory=LeftOut)
    may_hold_drift: bool = False  # its inputs may have changed too, which could not be told apart
    problem: str | None = None  # why the status is unknown, and what would settle it
    error: str | None = None  # the words of the database or of a macro, which may quote a row
    left_behind: str | None = None  # production's table, if nothing will build it any more
    needs_full_refresh: bool = False
    intended: str | None = None  # the declaration that covers its change
    follows: list[str] = field(default_factory=list)  # the ancestors in which its change began
    affected_models: list[str] = field(default_factory=list)
    affected_owners: list[str] = field(default_factory=list)
    affected_exposures: dict[str, str | None] = field(default_factory=dict)  # with their owners
    privacy: list[Privacy] = field(default_factory=list)  # by each build; both must allow a value
    time_column: str | None = None

    @property
    def edit(self) -> str | None:
        """What was done to it, in words."""
        if self.is_added:
            return "new"
        parts = [f"was {self.former_name}"] if self.former_name else []
        parts += [f"{listing(self.edits)} changed"] if self.edits else []
        return ", ".join(parts) or None

    @property
    def is_change(self) -> bool:
        return self.status in ("changed", "new", "removed")

    @property
    def is_declarable(self) -> bool:
        """Whether `intended` can settle it. It cannot settle a model that was not built."""
        was_compared = bool(self.difference) or self.left_out.snapshot_past
        return self.is_change or (self.status == "unknown" and was_compared)


@dataclass
class Diff:
    models: list[ModelDiff]  # the first causes, what follows from them, and then the rest

    @property
    def changed(self) -> list[ModelDiff]:
        return [model for model in self.models if model.is_change]

    @property
    def unknown(self) -> list[ModelDiff]:
        return [model for model in self.models if model.status == "unknown"]

    def raise_for_problems(self) -> None:
        if unknown := [model for model in self.unknown if not model.intended]:
            others = f" and {counted(len(unknown) - 1, 'other')}" if unknown[1:] else ""
            reason = unknown[0].problem or "the database reported an error."
            raise PillarsError(f"Could not compare {unknown[0].name}{others}: {reason.rstrip(':')}")
