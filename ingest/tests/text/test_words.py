import pytest

from pillars.text.words import age


@pytest.mark.parametrize(
    ("minutes", "words"),
    [
        (-3, "0 minutes"),
        (1.2, "1 minute"),
        (119, "119 minutes"),
        (210, "3.5 hours"),
        (43_200, "30 days"),
        (4_581_798, "8.7 years"),
    ],
)
def test_ages(minutes, words):
    assert age(minutes) == words
