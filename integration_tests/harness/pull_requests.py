"""A project with a target for production and one for CI, and orders that keep coming."""

import json
import shutil
from datetime import datetime, timedelta

ORDERS = {
    "order_id": "integer",
    "ordered_at": "timestamp",
    "carrier": "text",
    "channel": "text",
    "country": "text",
    "amount": "double",
}
CARRIERS = ["UA", "DL", "MQ", "UA", "AA", "DL", "UA", "B6", "DL", "UA"]
RAW = "{{ source('raw', 'orders') }}"
SLIM = ["--target", "ci", "--select", "state:modified+", "--defer", "--state", "prod"]


def orders(numbers, start=datetime(2024, 3, 1), per_day=100):
    return [
        (
            n,
            start + timedelta(days=n / per_day),
            CARRIERS[n % 10],
            ["web", "app", "shop"][n % 3],
            ["DE", "FR", "GB", "US", "DE", "US", "IT"][n % 7],
            n % 97 * 1.1 + 0.1,
        )
        for n in numbers
    ]


def prepare(project, rows, targets=("ci",)):
    """Without the package, which a diff does not need."""
    database = project.database
    (project.folder / "packages.yml").unlink()
    (project.folder / "dbt_packages/pillars").unlink()
    output = database.profile()
    outputs = {name: output | {"schema": f"{database.schema}_{name}"} for name in targets}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs | {"dev": output}}})
    table = {"name": "orders", "config": {"event_time": "ordered_at"}}
    source = {"name": "raw", "schema": database.schema, "tables": [table]}
    project.write("models/raw.yml", {"sources": [source]})
    database.create_table("orders", ORDERS, rows)


def ref(name):
    return f"{{{{ ref('{name}') }}}}"


def edited(sql, old, new):
    assert old in sql
    return sql, sql.replace(old, new)


def said(model):
    return "\n".join([model["edit"] or "", model["summary"], *model["details"], *model["left_out"]])


def write_files(project, files, side):
    """`files` has each path's content in production and in the pull request, or one for both."""
    for name, content in files.items():
        path = name if "." in name else f"models/{name}.sql"
        if text := content[side] if isinstance(content, tuple) else content:
            project.write(path, text)
        else:
            (project.folder / path).unlink(missing_ok=True)


def build(project, *arguments, env=None):
    assert (built := project.dbt("build", *arguments, env=env)).code == 0, built.output


def keep_manifest(project):
    (project.folder / "prod").mkdir(exist_ok=True)
    shutil.copy(project.folder / "target/manifest.json", project.folder / "prod")


def diff_by_model(project, *arguments):
    done = project.pillars("diff", "--state", "prod", "--format", "json", *arguments)
    assert done.stdout, done.stderr
    return {model["name"]: model for model in json.loads(done.stdout)["models"]}
