"""Whatever happens in a simulated warehouse, state keeps its three promises.

A table that holds rows which a check has seen to be bad is never certified, one cause never opens
two incidents, and after a repair and a rebuild everything is certified again.
"""

from collections import Counter

import pytest

from harness.sequences import play


def test_drawn_sequences():
    tried = sum(map(play, range(300)), Counter())
    assert min(tried.values()) >= 20 and len(tried) == 5, tried


# Rows that pass through a view or a rebuilt table into an incremental model, and stay there.
@pytest.mark.parametrize("seed", [591, 1750])
def test_sequences_that_are_easy_to_get_wrong(seed):
    assert play(seed)["held bad rows"]
