"""Without a key, private groups are numbered by size, so two may swap numbers between runs."""

import json

from pillars.dbt.artifacts.payload import read_payload
from pillars.dbt.artifacts.secrets import Scrubber


def known_to_state(rows_by_group):
    day = {"metric": "row_count", "period_start": "2024-03-04", "expected": 100}
    findings = [
        day | {"partition_key": key, "observed": rows, "status": "fail" if rows < 50 else "pass"}
        for key, rows in rows_by_group.items()
    ]
    document = {"version": 1, "check": "volume_anomalies", "totals": {}, "findings": findings}
    facts = read_payload(f"-- pillars-findings: {json.dumps(document)}", Scrubber()).facts
    groups = {each["partition"]: each["size"] for each in json.loads(facts["bad_findings"])}
    return groups, facts["period_digests"]


def test_a_swap_is_no_new_fault_and_no_change_to_the_period():
    assert known_to_state({"#1": 100, "#2": 0}) == known_to_state({"#1": 0, "#2": 100})


def test_a_second_failing_group_is_new_and_named_groups_keep_their_names():
    assert known_to_state({"#1": 25, "#2": 0})[0] == {"#1": 1, "#2": 0.75}
    assert known_to_state({"north": 100, "south": 0})[0] == {"south": 1}
