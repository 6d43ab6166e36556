"""What `pillars prune` costs against the ingest of the hourly runs that it works on."""

from datetime import timedelta

from benchmarks import measure
from harness.artifacts import Artifacts
from pillars.text.clock import now


def main():
    options = measure.options(__doc__, days=92, models=20)
    for kind in options.database:
        with measure.projects(kind) as new_project:
            project = new_project()
            shop = Artifacts(project.folder / "runs")
            models = [shop.source("raw.feed")]
            for number in range(options.models):
                models.append(shop.model(f"model_{number}", models[number // 2]))
                shop.test("unique", models[-1])
            for hour in range(24 * options.days, 0, -1):
                shop.build(now() - timedelta(hours=hour))
            ingest = measure.command(project.folder, "pillars", "ingest", "runs")
            for label, keep in (("the first prune", 2), ("one more day", 3)):
                length = f"{options.days - keep} days"
                prune = measure.command(project.folder, "pillars", "prune", "--keep", length)
                measure.show(f"{kind}: {label} / the ingest", prune[0], ingest[0], "0.25x")
                measure.show("  in CPU time", prune[1], ingest[1], "-")


if __name__ == "__main__":
    main()
