"""The scripts of docs/recipes.md, against imitations of GitHub's and dbt Cloud's APIs."""

import json
import os
import re
import subprocess

import pytest
import yaml

from harness import receivers
from harness.project import REPOSITORY

PAGE = (REPOSITORY / "docs/recipes.md").read_text()
WORKFLOWS = {
    workflow["name"]: next(iter(workflow["jobs"].values()))["steps"]
    for workflow in map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
}
PROGRAMS = {
    # A request with --jq is answered, and any other is noted.
    "gh": 'if [ "${*: -2:1}" = --jq ]; then jq -r "${@: -1}" answer; else echo "$*" >> calls; fi',
    "pillars": """
        if [ "$1" = ingest ]; then set -- ingest $(cd "$2"; ls */*) "${@:3}"; fi
        echo "$*" >> calls""",
}


@pytest.fixture
def calls_of(tmp_path):
    for name, script in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}")
        (tmp_path / name).chmod(0o755)

    def run(script, answer=None, **env):
        (tmp_path / "answer").write_text(json.dumps(answer))
        (tmp_path / "calls").write_text("")
        env["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=env, check=True)
        return (tmp_path / "calls").read_text().splitlines()

    return run


def step(name):
    return next(step["run"] for step in WORKFLOWS["pull request"] if step.get("name") == name)


def test_the_newest_manifest_of_main_is_fetched_even_if_its_run_failed(calls_of):
    [upload] = [one for one in WORKFLOWS["build"] if "upload-artifact" in one.get("uses", "")]
    assert upload["if"] == "${{ !cancelled() }}"

    def artifact(run, expired=False, **other):
        own = {"id": run, "head_branch": "main", "repository_id": 1, "head_repository_id": 1}
        return {"expired": expired, "workflow_run": own | other}

    unfit = [artifact(9, True), artifact(8, head_branch="fix"), artifact(7, head_repository_id=2)]
    listed = {"artifacts": [*unfit, artifact(5), artifact(6)]}
    calls = calls_of(step("Fetch production's manifest"), listed)
    assert calls == ["run download 6 --name manifest --dir prod-artifacts"]


def test_only_its_own_comment_is_replaced(calls_of, tmp_path):
    def comment(url, body, kind="Bot"):
        return {"url": url, "body": body, "user": {"type": kind}}

    diff, script = tmp_path / "diff.md", step("Comment")
    assert calls_of(script, [], NUMBER="3") == []
    diff.write_text("orders changed")
    others = [comment("coverage", "97% covered")]
    assert calls_of(script, others, NUMBER="3") == ["pr comment 3 --body-file diff.md"]
    posted = diff.read_text()
    comments = [comment("own", posted), comment("quote", f"> {posted}", "User"), *others]
    [call] = calls_of(script, comments, NUMBER="3")
    assert call.startswith("api --method PATCH own ")


@pytest.mark.parametrize(
    ("status", "last_results", "is_crash"),
    [(10, "new", False), (20, "new", False), (20, None, True), (20, "old", True), (30, None, True)],
)
def test_every_step_of_a_dbt_cloud_run_is_ingested(calls_of, status, last_results, is_crash):
    steps = [{"index": index, "status": code} for index, code in enumerate((10, 10, status), 1)]
    run = "/api/v2/accounts/1/runs/2"
    files = {
        f"{run}/?include_related=run_steps": {
            "data": {"status": status, "href": "page", "run_steps": steps}
        },
        f"{run}/artifacts/run_results.json?step=2": "old",
        f"{run}/artifacts/run_results.json?step=3": last_results,
    }
    with receivers.api(files, "Bearer token") as server:
        account = {"CLOUD_URL": f"http://{server.address}", "CLOUD_TOKEN": "token"}
        script = re.search(r"```bash\n(.*?)```", PAGE, re.DOTALL)[1]
        calls = calls_of(script, ACCOUNT_ID="1", RUN_ID="2", **account)
    assert calls == [
        f"ingest 2/run_results.json {'3/run_results.json ' * bool(last_results)}--run-url page",
        *["run --run-url page -- false"] * is_crash,
        "alert",
    ]
