import pytest

from pillars.text import names


@pytest.mark.parametrize(
    ("role", "columns"),
    [
        ("event", "ordered_at createdAt event_date signup_date first_order_date sent_at uploaded"),
        ("load", "_loaded_at _airbyte_extracted_at ingestion_time _sdc_batched_at"),
        ("update", "updated_at last_modified _fivetran_synced LastModifiedDate"),
        (None, "birth_date birthday DOB due_date dueAt expires_at valid_to most_recent_order"),
    ],
)
def test_a_times_role(role, columns):
    assert {name: names.role_of(name) for name in columns.split()} == dict.fromkeys(
        columns.split(), role
    )


def test_the_tables_own_event_comes_first():
    columns = ["shipped_at", "created_at", "ordered_at"]
    assert [names.likeness_to_event("fct_orders", name) for name in columns] == [0, 1, 2]
    assert [names.likeness_to_event("raw", name) for name in columns] == [0, 1, 0]


@pytest.mark.parametrize(
    ("table", "columns", "keys"),
    [
        ("raw_orders", "customer_id id", "id"),
        ("stg_shop__order_items", "order_id order_item_id", "order_item_id"),
        ("dim_companies", "id companyId", "companyId id"),
        ("addresses", "address_key", "address_key"),
        ("order_items", "order_id product_id", ""),
    ],
)
def test_named_keys(table, columns, keys):
    assert names.named_keys(table, columns.split()) == keys.split()
