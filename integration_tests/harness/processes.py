"""Run dbt and `pillars` in processes forked from one that has imported dbt already.

Starting dbt takes longer than a small build, and the tests make hundreds of calls.
"""

import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ENTRY_POINTS = {"dbt": ("dbt.cli.main", "cli"), "pillars": ("pillars.cli", "main")}
PROGRAMS = Path(sys.executable).parent
TIMEOUT_SECONDS = 900

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["harness.warm_dbt"])
# The fork server does not inherit sys.path.
os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


def environment(**extra):
    """The caller's environment, with this Python's programs first and no dbt or CI settings."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DBT_", "GITHUB_", "CI_"))
    }
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    # Tests read a run's statements in dbt's log, so that must not be split between files.
    settings = {"DO_NOT_TRACK": "1", "NO_COLOR": "1", "DBT_LOG_FILE_MAX_BYTES": "1000000000"}
    return inherited | {"PATH": path} | settings | extra


def run(program, arguments, cwd, env=None, before=""):
    """`before` is Python that the process runs first."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, "stdout"), Path(folder, "stderr")]
        command = [program, *map(str, arguments)]
        child = _forks.Process(
            target=_become, args=(command, cwd, environment(**(env or {})), streams, before)
        )
        child.start()
        child.join(TIMEOUT_SECONDS)
        if child.is_alive():
            child.kill()
            raise TimeoutError(" ".join(command))
        return Finished(child.exitcode, *(stream.read_text() for stream in streams))


def _become(command, cwd, env, streams, before=""):
    for descriptor, path in enumerate(streams, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    subprocess.Popen = _Popen
    exec(before, {})
    _enter(command, env)


class _Popen(subprocess.Popen):
    """The dbt that `pillars run` starts is forked too. The installation's tests start a new one."""

    def __new__(cls, command, *arguments, env=None, **options):
        if env and shutil.which(command[0], path=env.get("PATH")) == str(PROGRAMS / "dbt"):
            return _ForkedDbt(["dbt", *command[1:]], env)
        return super().__new__(cls)


class _ForkedDbt:
    def __init__(self, command, env):
        forks = multiprocessing.get_context("fork")
        self._child = forks.Process(target=_enter, args=(command, env))
        self._child.start()

    def wait(self):
        self._child.join()
        return self._child.exitcode


def _enter(command, env):
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    module, function = ENTRY_POINTS[command[0]]
    getattr(importlib.import_module(module), function)()
