"""The secret that makes the digests of private values useless to whoever reads them.

It stands in a table of its own, which no view, copy or command reads: only the checks' SQL does.
"""

import secrets

from pillars.history.layout import KEY
from pillars.history.store import History


def ensure_key(history: History) -> None:
    """Make the key unless there is one. Checks cannot read a history that is kept apart."""
    if history.options.is_apart or (history.columns_of(KEY) and stored_key(history)):
        return
    with history.exclusively():
        history.create_own_table(KEY)
        if not stored_key(history):
            history.append(KEY, [{"secret": secrets.token_hex(16)}])


def stored_key(history: History) -> str | None:
    (row,) = history.rows(f"select min(secret) as secret from {history.relation(KEY)}")
    return row["secret"] and str(row["secret"])
