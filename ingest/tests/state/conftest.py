import pytest

from harness.mornings import Mornings


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """One source with an owner, and a check that only warns."""
    monkeypatch.chdir(tmp_path)
    shop = Mornings(tmp_path)
    shop.feed = shop.source("raw.feed", meta={"owner": "platform"})
    shop.check = shop.test("pillars.table_anomalies", shop.feed, severity="warn")
    return shop
