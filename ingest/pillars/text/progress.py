"""Tells the person who waits how far the work is."""

import sys
from collections.abc import Callable

# Takes a stage's name, its steps done, and all its steps, which are 0 if they cannot be counted.
OnStep = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def show_progress(stage: str, done: int, total: int) -> None:
    """On a terminal, a line that counts up. In a log, a line for each hundred steps."""
    line = f"{stage}: {done:,} of {total:,}" if total else stage
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done == total or done % 100 == 0:
        print(line, file=sys.stderr, flush=True)
