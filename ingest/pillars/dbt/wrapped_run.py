"""Runs the user's dbt command as a child process, and notices what it leaves behind."""

import dataclasses
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.discovery import FILE_NAMES
from pillars.dbt.artifacts.runs import WATCHED_COMMANDS, Run, crashed_run, selection_of
from pillars.dbt.artifacts.values import mapping
from pillars.dbt.command_line import CommandLine, parse_command_line
from pillars.dbt.log import Log, cause_of_crash
from pillars.dbt.options import APART_VARIABLES, SHARED_WITH_DBT, DbtOptions, parse_vars
from pillars.errors import PillarsError
from pillars.text.clock import from_epoch, now

_FORWARDED = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]
_FILE_CLOCK_SECONDS = 0.02  # the tick of the clock that gives files their times


class WrappedDbt:
    def __init__(self, command: list[str], given: DbtOptions) -> None:
        self._command = command
        self._given = given
        self._started = time.time()
        self._finished_at = now()
        self._status = 0

    @cached_property
    def _line(self) -> CommandLine:
        """Read only once dbt has started, since it takes seconds to import its parser."""
        return parse_command_line(self._command)

    @cached_property
    def options(self) -> DbtOptions:
        own: dict[str, Any] = {
            name: value if name in ("profile", "target") else Path(value)
            for name in SHARED_WITH_DBT
            if (value := self._line.given.get(name))
        }
        with suppress(PillarsError):  # dbt will say what is wrong with them
            own["variables"] = self._given.variables | parse_vars(self._line.given.get("vars"))
        return dataclasses.replace(self._given, **own)

    @property
    def exit_code(self) -> int:
        """As a shell would report it."""
        return self._status if self._status >= 0 else 128 - self._status

    @property
    def trial_flags(self) -> dict[str, bool]:
        """Which of --empty and --sample apply."""
        takes_them = self._line.command in ("build", "run", "snapshot")
        return {
            flag: True
            for flag in ("empty", "sample")
            if self._line.given.get(flag) or (takes_them and self._line.switch(flag))
        }

    @property
    def selects_all(self) -> bool:
        narrowing = ("select", "exclude", "selector", "resource_types", "fail_fast")
        return bool(self._line.command) and not any(map(self._line.given.get, narrowing))

    @cached_property
    def messages(self) -> list[str]:
        """What this run wrote to dbt.log."""
        file = self.options.log_file(self._line.value("log_path"))
        return Log(file).messages() if self._is_new(file) else []

    def run(self, meanwhile: Callable[[], object]) -> int:
        try:
            child = subprocess.Popen(self._command, env=self._environment(), close_fds=False)
        except OSError as error:
            raise PillarsError(f"Cannot run {self._command[0]}: {error.strerror}.") from error

        def forward(number: int, _: object) -> None:
            # A terminal sends its own signals to dbt as well, and a second Ctrl-C cuts dbt short.
            if number in (signal.SIGTERM, getattr(signal, "SIGHUP", None)) or not _in_foreground():
                child.send_signal(number)

        # Only the main thread may handle signals.
        numbers = _FORWARDED if threading.current_thread() is threading.main_thread() else []
        handlers = {number: signal.signal(number, forward) for number in numbers}
        try:
            with suppress(Exception):
                meanwhile()
            self._status = child.wait()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        self._finished_at = now()
        return self.exit_code

    def new_files(self) -> list[Path]:
        """After a crash, the files in target/ are an earlier run's."""
        files = [self.options.target_folder / name for name in FILE_NAMES]
        if self._line.command == "freshness" and (output := self._line.given.get("output")):
            files.append(Path(output))
        return list(filter(self._is_new, files))

    def crash(self) -> Run | None:
        """The record of a real run that did not get to its end. dbt exits with 1 when it did."""
        command = self._line.command or "unknown"
        if command not in WATCHED_COMMANDS or self.trial_flags or self._status == 0:
            return None
        has_results = any(path.name != "manifest.json" for path in self.new_files())
        writes_json = mapping(self.options.settings.get("flags")).get("write_json") is not False
        if self._status == 1 and (has_results or not self._line.switch("write_json", writes_json)):
            return None
        started_at = from_epoch(self._started)
        variables = self.options.variables
        crash = crashed_run(command, self._cause(), variables, started_at, self._finished_at)
        crash.marker["selection"] = selection_of(self._line.given) if self._line.command else None
        return crash

    def _cause(self) -> str:
        if self._status < 0:
            return f"dbt was stopped by signal {-self._status} ({signal.strsignal(-self._status)})"
        unexplained = f"dbt exited with code {self._status} before it finished"
        return cause_of_crash(self.messages) or unexplained

    def _is_new(self, path: Path) -> bool:
        """A wrapper script may copy a file here with its old time of modification."""
        if not path.is_file():
            return False
        stat, started = path.stat(), self._started - _FILE_CLOCK_SECONDS
        return max(stat.st_mtime, stat.st_ctime) >= started - _clock_lag(path.parent)

    def _environment(self) -> dict[str, str]:
        """`pillars run --target prod -- dbt build` must build prod, not only record it there."""
        environment = dict(os.environ)
        for name in SHARED_WITH_DBT:
            if value := getattr(self._given, name):
                environment.pop(f"DBT_ENGINE_{name.upper()}", None)
                environment[f"DBT_{name.upper()}"] = str(value)
        for name, variable in APART_VARIABLES.items():
            environment.pop(variable, None)
            if value := getattr(self._given, name):
                environment[variable] = str(value)
        return environment


def _clock_lag(folder: Path) -> float:
    """Seconds by which the times of files there are behind. A mounted folder has its own clock."""
    with suppress(OSError), tempfile.TemporaryFile(dir=folder) as probe:
        return time.time() - os.fstat(probe.fileno()).st_mtime
    return 0


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
