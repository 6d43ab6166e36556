"""Which artifacts a wrapped run wrote, where the folder's clock is not the process's."""

import sys
import time

import pytest

from pillars.dbt.options import DbtOptions
from pillars.dbt.wrapped_run import WrappedDbt

WRITES_RESULTS = "open('target/run_results.json', 'w').close()"


@pytest.mark.parametrize("lag", [0, 3600, -3600])
def test_only_the_files_of_this_run_are_new(tmp_path, monkeypatch, lag):
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "target").mkdir()
    (tmp_path / "target/sources.json").touch()
    time.sleep(0.2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + lag)
    dbt = WrappedDbt([sys.executable, "-c", WRITES_RESULTS], DbtOptions(tmp_path))
    assert dbt.run(meanwhile=lambda: None) == 0
    assert [file.name for file in dbt.new_files()] == ["run_results.json"]
