"""Opens a history of an earlier format. No other code knows of those.

What the old history comes to is written once, as an opening balance. Format 1 is that of releases
0.1 and 0.2, and format 2 that of 0.3.
"""

from pillars.history.migration.leftovers import drop_leftovers
from pillars.history.migration.masking import mask_older_run
from pillars.history.migration.rewriting import renew_file
from pillars.history.migration.steps import migrate_if_due

__all__ = ["drop_leftovers", "mask_older_run", "migrate_if_due", "renew_file"]
