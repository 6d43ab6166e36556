"""Walks dbt's dependency graph."""

from collections.abc import Callable, Iterable, Mapping

Edges = Mapping[str, list[str]]

ASSET_TYPES = ("model", "seed", "snapshot", "source")
CHECK_TYPES = ("test", "unit_test")


def type_of(unique_id: str) -> str:
    return unique_id.partition(".")[0]


def package_of(unique_id: str) -> str:
    return unique_id.partition(".")[2].partition(".")[0]


def name_in(unique_id: str) -> str:
    """`orders`, `revenue.v2` or `shop.raw_orders`."""
    return unique_id.split(".", 2)[-1]


def is_asset(unique_id: str) -> bool:
    return type_of(unique_id) in ASSET_TYPES and package_of(unique_id) != "pillars"


def reversed_edges(edges: Edges) -> dict[str, list[str]]:
    reverse: dict[str, list[str]] = {}
    for node, neighbours in edges.items():
        for neighbour in neighbours:
            reverse.setdefault(neighbour, []).append(node)
    return reverse


def reachable(
    edges: Edges, starts: Iterable[str], passes: Callable[[str], bool] = lambda _: True
) -> set[str]:
    """Every node one or more steps from the starts, going on only from those that pass."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        for node in edges.get(waiting.pop(), ()):
            if node not in found:
                found.add(node)
                if passes(node):
                    waiting.append(node)
    return found
