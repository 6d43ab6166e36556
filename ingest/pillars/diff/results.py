"""The answer of `pillars diff`. Its fields are those of the JSON format."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pillars.errors import PillarsError
from pillars.text.terminal import counted

Status = Literal["same", "changed", "new", "removed", "unstable", "unknown"]
Sides = dict[str, Any]


def sides(before: object = None, after: object = None) -> Sides:
    return {"before": before, "after": after}


@dataclass
class ModelDiff:
    id: str
    name: str
    status: Status = "unknown"
    edit: str | None = None  # what was done to it, in words
    follows: list[str] = field(default_factory=list)  # the ancestors in which its change began
    summary: str = ""
    details: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # what differs, or may, and is not counted
    problem: str | None = None  # why the status is unknown, and what would settle it
    can_be_intended: bool = False  # a declaration cannot settle a model that was not built
    intended: str | None = None  # the declaration that covers its change
    needs_full_refresh: bool = False
    left_behind: str | None = None  # production's table, if nothing will build it any more
    rows: Sides = field(default_factory=sides)
    unmatched_rows: Sides | None = None
    added_columns: list[str] = field(default_factory=list)
    dropped_columns: list[str] = field(default_factory=list)
    renamed_columns: dict[str, str] = field(default_factory=dict)
    retyped_columns: dict[str, Sides] = field(default_factory=dict)
    columns: list[dict[str, Any]] = field(default_factory=list)
    duplicates: list[dict[str, Any]] = field(default_factory=list)
    segments: list[dict[str, Any]] = field(default_factory=list)
    affected_models: list[str] = field(default_factory=list)
    affected_owners: list[str] = field(default_factory=list)
    affected_exposures: dict[str, str | None] = field(default_factory=dict)  # with their owners

    @property
    def is_change(self) -> bool:
        return self.status in ("changed", "new", "removed")

    def settle(self, status: Status, summary: str) -> None:
        self.status, self.summary = status, summary
        self.can_be_intended = self.is_change

    def leave_open(self, problem: str, can_be_intended: bool = False) -> None:
        self.status, self.summary = "unknown", f"could not compare: {problem}"
        self.problem, self.can_be_intended = problem, can_be_intended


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
            raise PillarsError(f"Could not compare {unknown[0].name}{others}: {unknown[0].problem}")
