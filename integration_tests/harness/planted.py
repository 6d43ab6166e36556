"""A clinic whose inputs all hold private values or secrets, and a search of its outputs."""

import re
from datetime import timedelta
from hashlib import md5

from harness.clock import stay_clear_of_midnight
from pillars.text.clock import now

# Every private value and every secret holds `zq`.
DIAGNOSES = ["zq hiv positive", "zq flu", "zq gout"]
KINDS = ["zq inpatient", "zq outpatient", "zq new kind"]
SURNAMES = [f"zq{n}son" for n in range(6)]
COLUMNS = {"at": "timestamp"} | dict.fromkeys(["diagnosis", "category", "surname"], "text")
COLUMNS |= {"account": "text", "salary": "integer"}
# `account` has no mark, and one of its groups is a person.
ACCOUNTS = ["zq@example.com", "north", "south"]
SALARY = 9876500
FAILING_MODELS = {
    "broken.sql": "select cast(surname as int) as n from {{ ref('visits') }}",
    "guarded.sql": "select error('unknown: ' || diagnosis) as n from {{ ref('visits') }}",
    "asking.sql": """{% set row = run_query('select diagnosis from ' ~ ref('visits')) %}
        {% do exceptions.raise_compiler_error('unknown: ' ~ row[0][0]) if execute %}""",
    "raising.py": """def model(dbt, session):
    row = dbt.ref("visits").fetchall()[0]
    raise ValueError(f"unknown: {row[1]}\\n{row[3]}")
    return row""",
    "looking_up.py": """def model(dbt, session):
    return {}[dbt.ref("visits").fetchall()[0][1]]""",
}
LOG = {"pipeline_name": "text", "batch_date": "date", "status": "text"}
LOG |= {"start_time": "timestamp", "end_time": "timestamp"}
LOG |= {"error_message": "text", "run_url": "text"}


def today():
    stay_clear_of_midnight()
    return now().replace(hour=0, minute=0, second=0, microsecond=0)


def visits():
    """Yesterday, one diagnosis and two surnames are gone, and a new category has come."""
    midnight = today()
    for ago in range(1, 25):
        for n in range(240):
            if ago > 1 or n % 3:
                kind = KINDS[2 if ago == 1 and n % 2 else n % 2]
                at = midnight - timedelta(days=ago, minutes=-5 * n)
                salary = SALARY * (1 if ago > 1 else 100) + ago % 3
                yield at, DIAGNOSES[n % 3], kind, SURNAMES[n % 6], ACCOUNTS[n % 3], salary


def check(test, name=None, **arguments):
    settings = {"name": name or test, "arguments": arguments, "config": {"severity": "warn"}}
    return {f"pillars.{test}": settings}


def plant(project, *more_checks):
    database, midnight = project.database, today()
    database.create_table("raw_visits", COLUMNS, visits())
    failure = ("loader", midnight.date(), "failed", midnight, midnight)
    failure += ("login refused: password=zqhunter2", "https://ci.example/run?token=zqtoken")
    database.create_table("run_log", LOG, [failure])
    queries = {"started_at": "timestamp", "duration_ms": "integer", "query_text": "text"}
    database.create_table("query_log", queries, [(midnight, 999_999, "where diagnosis = 'zq flu'")])
    marks = [
        {"name": "diagnosis", "config": {"tags": ["confidential"]}},
        {"name": "category", "config": {"meta": {"gdpr": "special"}}},
        {"name": "salary", "config": {"tags": ["restricted"]}},
    ]
    tables = [{"name": "raw_visits", "columns": marks}, {"name": "run_log"}, {"name": "query_log"}]
    by_day, by_group = {"timestamp_column": "at"}, {"partition_by": "diagnosis"}
    checks = [
        check("table_anomalies", **by_day),
        check("volume_anomalies", **by_day, **by_group),
        check("distribution_shift", column_name="category", **by_day),
        check("row_count", min=1900, **by_group),
        check("gaps", "by_account", **by_day, partition_by="account"),
        check("volume_anomalies", "by_run", partition_by="account"),
        *more_checks,
    ]
    sources = [{"name": "raw", "schema": database.schema, "tables": tables}]
    models = [{"name": "visits", "data_tests": checks}]
    project.write("models/schema.yml", {"sources": sources, "models": models})
    project.write("models/visits.sql", "select * from {{ source('raw', 'raw_visits') }}")
    for name, code in FAILING_MODELS.items():
        if name.endswith(".sql") or database.profile()["type"] == "duckdb":
            project.write(f"models/{name}", code)
    project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
    logs = {
        f"pillars_{log}": f"{{{{ source('raw', '{log}') }}}}" for log in ("run_log", "query_log")
    }
    project.configure(models={"shop": {"+materialized": "table"}}, vars=logs)


def stored(project):
    """The text of each table and view in the history schema."""
    names = project.database.query(
        "select table_name from information_schema.tables"
        f" where table_schema = '{project.history_schema}'"
    )
    return {row["table_name"]: str(project.view(row["table_name"])) for row in names}


def leaks(outputs):
    """The first private value, secret or plain digest in each output that has one."""
    values = [*DIAGNOSES, *KINDS, *SURNAMES, ACCOUNTS[0]]
    digests = [md5(value.encode()).hexdigest()[:6] for value in values]
    # Within random ids and compressed text, these few characters occur by chance.
    leak = re.compile(rf"(?<![\w+/])(zq[ @0-9a-z]|9,?87,?6,?5,?0|{'|'.join(digests)})")
    found = {name: leak.search(text) for name, text in outputs.items()}
    return {
        name: at.string[max(at.start() - 80, 0) : at.end() + 40] for name, at in found.items() if at
    }
