"""Where a run came from: its page in the scheduler, and the labels that its job gave it."""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.secrets import Scrubber, looks_secret
from pillars.errors import PillarsError

_URL_TEMPLATES = (
    "{DBT_CLOUD_HOST}/deploy/{DBT_CLOUD_ACCOUNT_ID}/projects/{DBT_CLOUD_PROJECT_ID}/runs/{DBT_CLOUD_RUN_ID}",
    "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}",
    "{CI_JOB_URL}",  # GitLab
    "{CIRCLE_BUILD_URL}",
    "{BUILDKITE_BUILD_URL}",
    "{SYSTEM_COLLECTIONURI}{SYSTEM_TEAMPROJECTID}/_build/results?buildId={BUILD_BUILDID}",  # Azure
    "https://bitbucket.org/{BITBUCKET_REPO_FULL_NAME}/pipelines/results/{BITBUCKET_BUILD_NUMBER}",
    "{BUILD_URL}",  # Jenkins
)
_COMMIT_VARIABLES = (
    *("DBT_CLOUD_GIT_SHA", "GITHUB_SHA", "CI_COMMIT_SHA", "CIRCLE_SHA1", "BUILDKITE_COMMIT"),
    *("BUILD_SOURCEVERSION", "BITBUCKET_COMMIT", "GIT_COMMIT"),
)
_COMMIT = re.compile(r"[0-9a-f]{7,64}(-dirty)?")
_WEB_ADDRESS = re.compile(r"(https?://)(?:[^\s/@]*@)?(\S{1,2000})", re.IGNORECASE)


def given_url(url: str | None) -> str | None:
    """The run's page as --run-url or PILLARS_RUN_URL gives it, without any secret."""
    if not (url := url or os.environ.get("PILLARS_RUN_URL")):
        return None
    if cleaned := _without_secrets(url.strip()):
        return cleaned
    raise PillarsError("--run-url must be one address that starts with http:// or https://.")


def url_from(variables: Mapping[str, Any]) -> str | None:
    """The run's page, from the environment of a CI job or from an artifact's `metadata.env`."""
    host = os.environ.get("DBT_CLOUD_HOST") or "cloud.getdbt.com"
    known = {name: value for name, value in variables.items() if isinstance(value, str) and value}
    known["DBT_CLOUD_HOST"] = host.rstrip("/") if "://" in host else f"https://{host}"
    for template in _URL_TEMPLATES:
        try:
            if url := _without_secrets(template.format_map(known)):
                return url
        except KeyError:
            continue
    return None


def commit_of(variables: Mapping[str, Any], project: Path | None = None) -> str | None:
    """From CI's variables, or else from git, with `-dirty` if files have been edited since."""
    commit = next(filter(None, map(variables.get, _COMMIT_VARIABLES)), "")
    if project and not commit:
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.TimeoutExpired):
            done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=5)
            commit = done.stdout.strip()
    return commit if _COMMIT.fullmatch(str(commit)) else None


def labels_from(variables: Mapping[str, Any], scrub: Scrubber) -> str | None:
    labels = {
        name[:100]: scrub(value[:500])
        for name, value in list(variables.items())[:50]
        if isinstance(value, str)
        and not looks_secret(name)
        and not name.lower().endswith("key")
        and scrub(value) == value
    }
    return json.dumps(labels, sort_keys=True) if labels else None


def _without_secrets(url: str) -> str | None:
    match = _WEB_ADDRESS.fullmatch(url)
    return Scrubber()(match[1] + match[2]) if match else None
