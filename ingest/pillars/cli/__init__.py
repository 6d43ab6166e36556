"""The commands. Each parses options, calls `pillars.Project` and prints."""

from pillars.cli.app import main

__all__ = ["main"]
