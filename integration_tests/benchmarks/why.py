"""How often `pillars why` names the segment that holds an injected fault, and invents one.

Each generated table has its own size, weekly rhythm, growth and uneven segments, whose shares
drift from day to day. The search is told the symptom and the day, as a check would tell it.
"""

import random
from datetime import date, timedelta
from statistics import fmean
from types import SimpleNamespace

import duckdb

from benchmarks import measure
from pillars.compare.warehouse import Warehouse
from pillars.history.writers import WRITERS
from pillars.status.failing_rows import FailingRows
from pillars.why.table import examine

DAYS, BAD_DAY = 60, date(2024, 3, 28)
SEGMENTS = {"channel": 3, "plan": 5, "country": 12, "product": 40}
# By fault: the metric that reports it, its column, and what becomes of the struck rows.
FAULTS = {
    "nulls": ("null_pct", "postcode", "select * replace (null as postcode) from struck"),
    "lost rows": ("row_count", None, "select * from struck where false"),
    "duplicates": ("repeated_pct", "id", "select * from struck union all select * from struck"),
    "extra rows": (
        "row_count",
        None,
        "select * from struck union all select * replace (-id as id) from struck",
    ),
    "changed unit": ("avg", "amount", "select * replace (amount * 100 as amount) from struck"),
}


def generate(connection, chance):
    size, growth = chance.choice([300, 1000, 3000]), chance.uniform(0, 0.003)
    week = [chance.uniform(0.6, 1.2) for _ in range(7)]
    weights = {
        name: [(n + 1) ** -chance.uniform(0.5, 1.2) for n in range(count)]
        for name, count in SEGMENTS.items()
    }
    days = []
    for ago in range(DAYS):
        rows = round(size * week[ago % 7] * (1 - growth * ago) * chance.gauss(1, 0.04))
        edges = []
        for usual in weights.values():
            today = [weight * chance.lognormvariate(0, 0.1) for weight in usual]
            edges.append(str([sum(today[: n + 1]) / sum(today) for n in range(len(today) - 1)]))
        days.append(f"({ago}, {rows}, {', '.join(edges)})")

    def draw(name):
        return f"(hash(hash(ago * 10000 + n, '{name}', {chance.randrange(10**6)})) % 1000000 / 1e6)"

    picks = ", ".join(
        f"len(list_filter({name}, lambda edge: edge < {draw(name)})) as {name}" for name in SEGMENTS
    )
    names = ", ".join(f"'{name} ' || {name} as {name}" for name in SEGMENTS)
    connection.execute(f"""
        create or replace table clean as
        select ago * 10000 + n + 1 as id, {names},
            timestamp '{BAD_DAY}' + to_seconds(({draw("time")} - ago) * 86400) as ordered_at,
            case when {draw("null")} > 0.01 * (1 + channel) then 'P' || id end as postcode,
            (5 + product) * exp(2 * {draw("amount")}) as amount
        from (
            select ago, n, {picks}
            from (values {", ".join(days)}) as days (ago, size, {", ".join(SEGMENTS)}),
                range(size) as numbers (n)
        )""")


def inject(connection, chance, fault, is_even):
    """Returns the segment, which holds 5% to 60% of the rows. Half of it or more is struck."""
    segment, condition, share = None, "true", chance.uniform(0.15, 0.6)
    if not is_even:
        column, share = chance.choice(list(SEGMENTS)), chance.choice([0.5, 0.75, 1])
        values = connection.execute(
            f"select {column} from clean group by 1"
            " having count(*) / (select count(*) from clean) between 0.05 and 0.6 order by 1"
        ).fetchall()
        segment = column, chance.choice(values)
        condition = f"{column} = '{segment[1][0]}'"
    is_struck = (
        f"ordered_at >= '{BAD_DAY}' and {condition}"
        f" and hash(hash(id, {chance.randrange(10**6)})) % 1000 < {share * 1000}"
    )
    connection.execute(f"""
        create or replace table orders as
        with struck as (select * from clean where {is_struck})
        select * from clean where not ({is_struck}) union all ({FAULTS[fault][2]})""")
    return segment


def trials(tables, seed):
    """For each fault: its kind, its segment if any, the segments found, and whether it is slight.

    A slight one moves the day's rows by less than a tenth, which a check of volume does not report.
    """
    chance, connection = random.Random(seed), duckdb.connect(config={"threads": 1})
    handle = SimpleNamespace(cursor=lambda: connection)
    warehouse = Warehouse(WRITERS["duckdb"](handle, None))
    count = f"select count(*) from %s where ordered_at >= '{BAD_DAY}'"
    for _ in range(tables):
        generate(connection, chance)
        for fault, (metric, column, _) in FAULTS.items():
            check = FailingRows(
                "orders",
                column,
                time="ordered_at",
                time_type="timestamp",
                period={"unit": "day", "seconds": timedelta(1).total_seconds()},
                metric=metric,
                periods=[str(BAD_DAY)],
                observed=1,  # only which way it is off
                **{"lower_bound": 2} if fault == "lost rows" else {"upper_bound": 0},
            )
            for is_even in (False, True):
                segment = inject(connection, chance, fault, is_even)
                found = [(s.column, s.values) for s in examine(warehouse, check, []).segments]
                [(clean,)], [(now,)] = (warehouse.query(count % t) for t in ("clean", "orders"))
                yield fault, segment, found, not column and abs(now / clean - 1) < 0.1


def main():
    options = measure.options(__doc__, tables=60, seed=3)
    results = list(trials(options.tables, options.seed))
    groups = {fault: [r for r in results if r[0] == fault] for fault in FAULTS}
    groups |= {"all": results, "all but slight": [r for r in results if not r[3]]}
    for name, group in groups.items():
        named = [found[:1] == [segment] for _, segment, found, _ in group if segment]
        invented = [bool(found) for _, segment, found, _ in group if not segment]
        print(
            f"{name:15} named first {fmean(named):6.1%} of {len(named):3} (target 90%),"
            f" invented {fmean(invented):5.1%} of {len(invented):3} (target 5%)"
        )


if __name__ == "__main__":
    main()
