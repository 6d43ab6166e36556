"""Connects through the user's profiles.yml, with dbt's own profile loader and adapter.

The project is never parsed, and only the profile's own adapter is imported. A history file needs
neither.
"""

import os
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pillars.dbt import package
from pillars.dbt.options import DbtOptions
from pillars.dbt.runtime import dbt_runtime, reason_of
from pillars.errors import PillarsError
from pillars.text.durations import seconds_in

DEFAULT_LOCK_WAIT = "30 seconds"
# dbt-duckdb keeps one database for the whole process, so threads take turns.
_ONE_DUCKDB = threading.RLock()


def load_history_profile(options: DbtOptions) -> Any:
    """That of the output which holds history."""
    if options.history_target:
        advice = "name another output as --history-target"
        return load_profile(replace(options, target=options.history_target), advice)
    return load_profile(options, "keep history apart, with --history-file or --history-target")


def load_profile(options: DbtOptions, advice: str = "") -> Any:
    """dbt's Profile for these options. It opens no connection."""
    project = options.project_folder
    if not options.has_project and not options.profile:
        raise PillarsError(
            f"There is no dbt_project.yml in {project} to name the profile: pass --project-dir, "
            "or --profile with --history-target."
        )
    profiles = options.profiles_folder / "profiles.yml"
    if not profiles.is_file():
        raise PillarsError(f"There is no {profiles}: pass --profiles-dir.")
    with dbt_runtime(options.profiles_folder):
        from dbt.config.profile import Profile
        from dbt.config.renderer import ProfileRenderer

        name = options.profile or options.setting("profile", "") or None
        try:
            profile = Profile.render(ProfileRenderer(options.variables), name, None, options.target)
        except Exception as error:
            raise PillarsError(_profile_problem(error, str(profiles), advice)) from error
    if profile.credentials.type not in package.adapters():
        raise PillarsError(_unsupported(profile.credentials.type, advice))
    return profile


@contextmanager
def connect(profile: Any, options: DbtOptions) -> Iterator[Any]:
    """The adapter's open connection, as the driver's own handle."""
    from dbt.adapters.factory import get_adapter_class_by_name
    from dbt.mp_context import get_mp_context

    is_duckdb = profile.credentials.type == "duckdb"
    if is_duckdb:  # before 1.12, dbt-duckdb would hold the file's lock until garbage is collected
        profile.credentials.keep_open = False
    config = Namespace(**vars(profile), flags=options.settings.get("flags") or {}, quoting={})
    adapter_class: Any = get_adapter_class_by_name(profile.credentials.type)
    with _ONE_DUCKDB if is_duckdb else nullcontext():
        connections = adapter_class(config, get_mp_context()).connections
        try:
            with dbt_runtime(options.profiles_folder):
                handle = _open(connections, profile)
            yield handle
        finally:
            with dbt_runtime(options.profiles_folder):
                with suppress(Exception):  # a connection that is lost cannot be closed
                    connections.cleanup_all()
                if is_duckdb:
                    connections.close_all_connections()


@dataclass(frozen=True)
class OpenFile:
    """What a writer needs of dbt-duckdb's handle and credentials."""

    connection: Any
    path: str
    database: str

    def cursor(self) -> Any:
        return self.connection  # DuckDB's own cursors would each have their own transaction


@contextmanager
def connect_to_file(file: Path, may_create: bool) -> Iterator[OpenFile]:
    path = file.expanduser().absolute()
    if path.is_dir():
        raise PillarsError(f"--history-file takes a file, and {path} is a folder.")
    if not path.exists() and not may_create:
        raise PillarsError(
            f"There is no history file {path}: check the path, or run `pillars ingest` first."
        )
    if not path.parent.is_dir():
        raise PillarsError(f"There is no folder {path.parent} for the history file.")
    try:
        import duckdb
    except ImportError as error:
        raise PillarsError(
            "--history-file needs DuckDB: pip install 'dbt-pillars[duckdb]'."
        ) from error

    def attempt() -> Any:
        # Without the prefix, DuckDB would show a JSON or SQLite file as if it were a database.
        is_read_only = path.exists() and not os.access(path, os.W_OK)
        return duckdb.connect(f"duckdb:{path}", read_only=is_read_only)

    with _ONE_DUCKDB:
        try:
            if not path.exists():
                create_duckdb_file(path)
            connection = _once_unlocked(attempt, path)
        except (duckdb.Error, OSError) as error:
            raise PillarsError(f"Cannot open the history file {path}: {error}") from error
        with connection:
            connection.execute("set enable_progress_bar = false")
            (database,) = connection.execute("select current_database()").fetchone()
            yield OpenFile(connection, str(path), database)


def create_duckdb_file(path: Path) -> None:
    """DuckDB refuses a file whose header is cut short, or is still being written by another."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix=".pillars-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        duckdb.connect(draft).close()
        try:
            os.link(draft, path)  # unlike a rename, it leaves alone what another ingest has made
        except FileExistsError:
            pass
        except OSError:  # a file system without links
            draft.rename(path)


def _open(connections: Any, profile: Any) -> Any:
    def attempt() -> Any:
        try:
            return connections.set_connection_name("pillars").handle
        except Exception:
            connections.clear_thread_connection()
            raise

    try:
        return _once_unlocked(attempt, getattr(profile.credentials, "path", None))
    except PillarsError:
        raise
    except Exception as error:
        raise PillarsError(
            f"Cannot connect to the target '{profile.target_name}': {reason_of(error)}"
        ) from error


def _once_unlocked(attempt: Callable[[], Any], path: object) -> Any:
    """Waits for a DuckDB file that another process holds."""
    wait = seconds_in(os.environ.get("PILLARS_LOCK_WAIT") or DEFAULT_LOCK_WAIT)
    deadline = time.monotonic() + wait
    while True:
        try:
            return attempt()
        except Exception as error:
            if not any(sign in str(error) for sign in ("set lock on file", "already open in")):
                raise
            if time.monotonic() > deadline:
                raise PillarsError(
                    f"Another process still holds {path} after {wait:g} "
                    "seconds: close it and try again, or raise PILLARS_LOCK_WAIT."
                ) from error
            time.sleep(0.1)


def _profile_problem(error: Exception, path: str, advice: str) -> str:
    reason = reason_of(error)
    _, missing, rest = reason.partition("Could not find adapter type ")
    if missing:
        adapter = rest.partition("!")[0]
        if adapter not in package.adapters():
            return _unsupported(adapter, advice)
        ways = filter(None, [f"pip install 'dbt-pillars[{adapter}]'", advice])
        return f"The {adapter} adapter is not installed: {', or '.join(ways)}."
    if "Required var" in reason:  # dbt would go on to list every var, secrets too
        return (
            f"{path} needs the var {reason.partition('Required var')[2].split()[0]}: pass --vars."
        )
    # These two quote the file, which holds passwords.
    if "Syntax error near line" in reason:
        line = reason.partition("Syntax error near line")[2].split()[0]
        return f"{path} is not valid YAML near line {line}."
    if "is not valid under any" in reason or "is not of type" in reason:
        return f"A setting in {path} has the wrong type: `dbt debug` shows which."
    return f"Cannot use {path}: {reason}"


def _unsupported(adapter: str, advice: str) -> str:
    return (
        f"The command runs on {', '.join(package.adapters())}, "
        f"but this profile uses {adapter}: {advice or 'this command needs one of those'}."
    )
