"""What `suggest` found for an asset."""

from dataclasses import dataclass, field
from typing import Any

from pillars.suggest.assets import Asset

TABLE_ANOMALIES = "pillars.table_anomalies"
FRESHNESS = "pillars.freshness"
SCHEMA_CHANGES = "pillars.schema_changes"
RECONCILES = "pillars.reconciles"
LATE_ARRIVALS = "pillars.late_arrivals"
OF_PERIODS = (TABLE_ANOMALIES, RECONCILES, LATE_ARRIVALS)  # these only warn by default


@dataclass(eq=False)
class Proposal:
    test: str
    reason: str
    arguments: dict[str, Any] = field(default_factory=dict)
    column: str | None = None  # that the test is about, as SQL
    other: Asset | None = None  # the table that it compares with
    guards_a_join: bool = False
    # What it makes needless. Those take its place if its replay fails.
    replaces: list["Proposal"] = field(default_factory=list)
    replay: str = ""  # how often it would have alarmed
    alarms: list[str] = field(default_factory=list)  # the check's sentences, the latest first
    seconds: float = 0  # that its replay took
    changes: list[str] = field(default_factory=list)  # how it was loosened, and why
    left_out: str | None = None  # why
    is_over_budget: bool = False

    def __post_init__(self) -> None:
        self.arguments = {name: value for name, value in self.arguments.items() if value}

    def definition(self, *, under_column: bool = False) -> dict[str, Any]:
        """As an item of `data_tests`."""
        about = {"column_name": self.column} if self.column and not under_column else {}
        parts = {
            "arguments": about | self.arguments,
            "config": self.test not in OF_PERIODS and {"severity": "warn"},
        }
        return {self.test: {name: part for name, part in parts.items() if part}}


@dataclass(eq=False)
class Plan:
    asset: Asset
    proposals: list[Proposal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # why its table could not be read
    is_whole_table: bool = True  # whether it is small enough to read all of it
    column_names: list[str] = field(default_factory=list)
    has_periods: bool = False

    @property
    def kept(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if not proposal.left_out]
