"""Reads artifacts as the ingester does, but without a database."""

import subprocess
import sys
import tarfile
from pathlib import Path

from harness import processes
from pillars.dbt.artifacts.files import identify, read_artifact
from pillars.dbt.artifacts.manifest import read_manifest
from pillars.dbt.artifacts.runs import read_run

RECORDED = Path(__file__).resolve().parents[1] / "recorded"
MAIN_RELEASE = RECORDED / "dbt-1.11.16"


def manifest_in(folder):
    artifact = identify(next(folder.glob("manifest.json*")))
    return read_manifest(artifact, read_artifact(artifact))


def run_in(path):
    """The run in this file, described by the manifest beside it."""
    manifest, artifact = manifest_in(path.parent), identify(path)
    return read_run(artifact, read_artifact(artifact), manifest.nodes, manifest.parents, {})


def results_in(path):
    return {row["node_id"]: row for row in run_in(path).results}


class Release:
    """An earlier release's package and command, unpacked."""

    def __init__(self, version, folder):
        self.version, self.folder = version, folder
        with tarfile.open(RECORDED / f"release-{version}.tar.xz") as archive:
            archive.extractall(folder, filter="data")

    def pillars(self, where, *arguments, before="", **variables):
        """`before` is Python to run first."""
        return subprocess.run(
            [sys.executable, "-c", f"{before}\nfrom pillars.cli import main; main()", *arguments],
            cwd=where,
            env=processes.environment(PYTHONPATH=str(self.folder / "ingest"), **variables),
            capture_output=True,
            text=True,
        )
