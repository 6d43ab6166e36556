"""A pull request with a broken join, played in a copy of the shop after its story."""

import shutil

import yaml

from demo import story

LAST_JOIN = 'left join {{ ref("stg_customers") }}'
# Orders that have not been shipped yet have no shipment to join.
NEW_JOIN = 'inner join {{ ref("stg_shipments") }} as sent on orders.order_id = sent.order_id\n'
# What a CI job's environment says of the run that follows the merge.
CI_JOB = {"GIT_COMMIT": "4f2a9c1", "BUILD_URL": "https://ci.example.com/runs/812"}


def play(shop, folder, say=print):
    """What `pillars diff` says in CI, and `pillars why` once it is merged all the same."""
    shutil.copytree(shop, folder, symlinks=True, dirs_exist_ok=True)
    shutil.copytree(folder / "target", folder / "production")
    profiles = (folder / "profiles.yml").read_text()
    (folder / "profiles.yml").write_text(_with_ci_target(profiles))
    model = folder / "models/marts/orders.sql"
    sql = model.read_text().replace("customers.country", "customers.country, sent.service")
    model.write_text(sql.replace(LAST_JOIN, NEW_JOIN + LAST_JOIN))

    say("\nA pull request joins each order to its shipment. `pillars diff` says:\n")
    slim = ["--select", "state:modified+,package:shop", "--defer", "--state", "production"]
    story.run(folder, "dbt", "run", "--target", "ci", *slim, "--exclude", "product_margins")
    say(story.run(folder, "pillars", "diff", "--state", "production"))

    say("It is merged all the same. After the next build, `pillars why orders` says:\n")
    build = ["dbt", "build", "--select", "orders"]
    story.run(folder, "pillars", "run", "--", *build, exit_code=1, env=CI_JOB)
    say(story.run(folder, "pillars", "why", "orders"))


def _with_ci_target(text):
    """On the copy's own database."""
    profiles = yaml.safe_load(text)
    outputs = profiles["shop"]["outputs"]
    outputs["dev"]["path"] = "warehouse.duckdb"
    outputs["ci"] = outputs["dev"] | {"schema": "ci"}
    return yaml.safe_dump(profiles)
