"""Splits work into pieces that one statement can take."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """In their order. An item that is larger than `most` gets a batch to itself."""
    batch: list[Item] = []
    size = 0
    for item in items:
        length = size_of(item)
        if batch and size + length > most:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += length
    if batch:
        yield batch
