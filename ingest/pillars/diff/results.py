"""The answer of `pillars diff`."""

from dataclasses import dataclass, field
from typing import Literal

from pillars.compare.columns import ColumnChanges
from pillars.compare.difference import Difference
from pillars.diff.allowances import Window
from pillars.errors import PillarsError
from pillars.privacy import Privacy
from pillars.text.terminal import counted

Status = Literal["same", "changed", "new", "removed", "unstable", "unknown"]


@dataclass
class LeftOut:
    """What differs, or may, but is not the pull request's doing."""

    build_stamps: list[str] = field(default_factory=list)
    window: Window | None = None
    rows_outside: tuple[int, int] = (0, 0)  # of the window: production's, and this build's
    inputs: tuple[int, int] | None = None  # production's rows: as built, and from today's inputs
    rounding: bool = False


@dataclass
class ModelDiff:
    id: str
    name: str
    status: Status = "unknown"
    edit: str | None = None  # such as "SQL changed"
    rows_before: int | None = None
    rows_after: int | None = None
    columns: ColumnChanges | None = None
    difference: Difference | None = None  # None if the rows are the same
    left_out: LeftOut = field(default_factory=LeftOut)
    may_hold_drift: bool = False  # its inputs may have changed too, which could not be told apart
    problem: str | None = None  # why the status is unknown
    follows: list[str] = field(default_factory=list)  # the ancestors in which its change began
    affected_models: list[str] = field(default_factory=list)
    affected_owners: list[str] = field(default_factory=list)
    affected_exposures: dict[str, str | None] = field(default_factory=dict)  # with their owners
    privacy: Privacy = field(default_factory=Privacy)
    time_column: str | None = None

    @property
    def is_change(self) -> bool:
        return self.status in ("changed", "new", "removed")


@dataclass
class Diff:
    models: list[ModelDiff]  # the first causes, what follows from them, and then the rest
    snapshots: list[str]  # those that were built, which have only one day to compare with years

    @property
    def changed(self) -> list[ModelDiff]:
        return [model for model in self.models if model.is_change]

    @property
    def unknown(self) -> list[ModelDiff]:
        return [model for model in self.models if model.status == "unknown"]

    def raise_for_problems(self) -> None:
        if unknown := self.unknown:
            others = f" and {counted(len(unknown) - 1, 'other')}" if unknown[1:] else ""
            raise PillarsError(f"Could not compare {unknown[0].name}{others}: {unknown[0].problem}")
