"""Reading and selecting rows of pillars_asset_status, for the commands that act on them."""

from collections.abc import Sequence

from pillars.dbt.artifacts.graph import reachable, reversed_edges
from pillars.dbt.artifacts.values import Row as Row
from pillars.dbt.artifacts.values import items as items
from pillars.errors import PillarsError
from pillars.text.terminal import one_line

PILLAR_STATES = {
    "pipeline": "pipeline_health",
    "quality": "data_quality_status",
    "freshness": "freshness_status",
}


def shortened(text: str, limit: int) -> str:
    line = one_line(text)
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def owners_in(owner: str | None) -> list[str]:
    """Several owners are stored joined by commas, but one owner's name may hold a comma too."""
    return [owner, *owner.split(", ")] if owner else []


def owners_of(row: Row) -> set[str]:
    """All who answer for any pillar of an asset, in lower case."""
    columns = ("owner", "pipeline_owner", "quality_owner")
    return {name.casefold() for column in columns for name in owners_in(row[column])}


def select(status: Sequence[Row], selector: str) -> list[Row]:
    """The assets that a name, an id, `source:`, `tag:`, `owner:` or `exposure:` stands for.

    As in dbt, a `+` in front adds their ancestors and one behind their descendants. An exposure
    always stands for its ancestors.
    """
    name = selector.removeprefix("+").removesuffix("+")
    method, _, value = name.partition(":")
    sources = [row for row in status if row["resource_type"] == "source"]
    if named := [row for row in status if name in _names(row)]:
        chosen = named
    elif method == "owner":
        chosen = [row for row in status if value.casefold() in owners_of(row)]
    elif (value and method not in ("tag", "exposure", "source")) or set(name) & set("*,@+"):
        raise PillarsError(
            f"Cannot select `{selector}`: give names, +name, name+, source:NAME, tag:NAME, "
            "owner:NAME or exposure:NAME, with spaces between them."
        )
    elif method in ("tag", "exposure"):
        chosen = [row for row in status if value in items(row[f"{method}s"])]
    elif method == "source":
        chosen = [row for row in sources if f"{row['asset_name']}.".startswith(f"{value}.")]
    else:  # a source's table, without the source
        chosen = [row for row in sources if row["asset_name"].endswith(f".{name}")]
    if name == selector:
        return chosen
    parents = {row["asset_id"]: items(row["parent_ids"]) for row in status}
    ids = {row["asset_id"] for row in chosen}
    above = reachable(parents, ids) if selector.startswith("+") else set()
    below = reachable(reversed_edges(parents), ids) if selector.endswith("+") else set()
    ids |= above | below
    return [row for row in status if row["asset_id"] in ids]


def _names(row: Row) -> tuple[str, ...]:
    name, dot, version = row["asset_name"].rpartition(".v")
    unversioned = (name,) if dot and version and row["resource_type"] == "model" else ()
    return (row["asset_id"], row["asset_name"], *unversioned)
