"""An error keeps the words of its node's code and those that errors are made of, and no row's."""

import duckdb
import pytest

from harness.project import REPOSITORY
from pillars.dbt.artifacts.error_sentences import cause_in
from pillars.dbt.artifacts.runs import Run
from pillars.history.error_words import mask_errors, without_rows

ID = "model.shop.orders"
TRACEBACK = """Runtime Error in model orders (models/orders.py)
  Python model failed:
  Traceback (most recent call last):
    File "model.py", line 3, in model
      convert(row)
  """
OPEN, MARKED = {}, {"diagnosis": {"tags": ["confidential"]}}


def manifest(code, columns):
    model = {"raw_code": code, "depends_on": {"nodes": ["source.shop.raw.orders"]}}
    return {"nodes": {ID: model}, "sources": {"source.shop.raw.orders": {"columns": columns}}}


@pytest.mark.parametrize(
    ("code", "columns", "raised", "kept"),
    [
        ("rates[row.currency]", OPEN, "KeyError: 'CHF'", None),
        ("raise KeyError(row.shop)", OPEN, "KeyError: 'north'", "KeyError: '*****'"),
        ("rates[row.currency]", MARKED, "KeyError: 'CHF'", None),
        ("row['amount']", MARKED, "KeyError: 'amount'", None),
        ("codes[row.diagnosis]", MARKED, "KeyError: 'HIV'", "KeyError: '*****'"),
        ("codes[row[1]]", MARKED, "KeyError: 'zq flu'", "KeyError: '*****'"),
        ("raise ValueError('no rate for CHF')", MARKED, "ValueError: no rate for CHF", None),
        ("raise Stop(f'bad {row}')", OPEN, "Stop: bad zq\n\n  4711 Zoë", "Stop: bad *****"),
        ("raise Exception(row)", OPEN, "Exception: ('zq', 4711)", "Exception: ('*****', *****)"),
        ("assert ok, row", OPEN, "AssertionError: zq", "AssertionError: *****"),
        ("f(a)", OPEN, "a.ParserError: Unknown format: zq", "ParserError: Unknown format: *****"),
        ("helpers.check(row)", OPEN, "Refused: Ann Lee is 41", "Refused: ***** is *****"),
        ("frame.merge(other)", OPEN, "ValueError: No common columns", None),
        ("import pandsa", MARKED, "ModuleNotFoundError: No module named 'pandsa'", None),
        ("get(url)", MARKED, "ConnectionError: no route", None),
    ],
)
def test_a_python_models_exception(code, columns, raised, kept):
    assert cause_in(without_rows(TRACEBACK + raised, ID, manifest(code, columns))) == (
        kept or raised
    )


def test_an_earlier_exception_of_the_chain_is_masked_too():
    chain = f"KeyError: 'zq'\n\n  During handling of the above exception\n{TRACEBACK}Stop: bad zq"
    masked = without_rows(TRACEBACK + chain, ID, manifest("raise Stop('bad')", MARKED))
    assert "zq" not in masked and cause_in(masked) == "Stop: bad *****"


GUARD = "select error('bad ' || name)"


@pytest.mark.parametrize(
    ("code", "raised", "kept"),
    [
        (GUARD, "Invalid Input Error: bad zq flu", "Invalid Input Error: bad *****"),
        (GUARD, "[zq] is bad", "[*****] is bad"),
        (GUARD, "bad zq\n  compiled code at x", "bad *****"),
        ("select raise_error(name)", "[USER_RAISED_EXCEPTION] zq", "[USER_RAISED_EXCEPTION] *****"),
        ("fail(name)", 'TrinoUserError(type=A, name=B, message="zq", query_id=1)', "*****"),
        ("select f(a)", "zq\n  CONTEXT:  f at RAISE", "***** CONTEXT: f at RAISE"),
        (
            "select f(a)",
            "zq: access denied\n  CONTEXT: at RAISE",
            "*****: access ***** CONTEXT: at RAISE",
        ),
        ("select f(a)", "The token zq4711 has no user", "The token ***** has no user"),
        (
            "select f(a)",
            "100132 (P0000): JavaScript error: zq",
            "100132 (P0000): JavaScript error: *****",
        ),
        ("select f(a)", "unknown state 'missing'", "unknown state '*****'"),
        ("select a", "operator does not exist: text = integer", None),
        ("select f(a)", "function f(character varying) does not exist", None),
        ("select a", "more than one row returned by a subquery used as an expression", None),
        ("select a", 'duplicate key value violates unique constraint "orders_pkey"', None),
        ("select a", 'Binder Error: No column "a". Candidate bindings: "amount"', None),
        ("select a", "permission denied for table payroll", None),
        (GUARD, 'Parser Error: syntax error at or near "form"', None),
        ("select a / b", "division by zero", None),
    ],
)
def test_an_error_raised_in_sql(code, raised, kept):
    message = f"Database Error in model orders (models/orders.sql)\n  {raised}"
    assert cause_in(without_rows(message, ID, manifest(code, OPEN))) == (kept or raised)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("select checked(name) from t", "Invalid Input Error: no ***** for *****"),
        (
            "select cast(name as decimal(9, 2)) from t",
            'Conversion Error: Could not convert string "*****" to DECIMAL(9,2)'
            " when casting from source column name",
        ),
    ],
)
def test_a_function_in_the_database_quotes_no_row(sql, cause):
    with duckdb.connect() as database, pytest.raises(duckdb.Error) as raised:
        database.execute(f"""
            create table t as select 'Ann Lee, 4 Mill Road' as name;
            create macro checked(who) as error('no consent for ' || who); {sql}""").fetchall()
    message = f"Runtime Error in model orders (models/orders.sql)\n  {raised.value}"
    assert cause_in(without_rows(message, ID, manifest(sql, OPEN))) == cause


def test_the_nodes_that_a_hook_stopped_quote_no_row_either():
    error = "Database Error\n  bad Ann"
    hook = {"node_id": "operation.shop.start", "error_class": "sql", "message": error}
    skipped = {"cause_node_id": hook["node_id"], "detail": f"the hook failed: {error}"}
    run = Run({"message": error}, [hook, skipped])
    mask_errors(run, {"results": [{"unique_id": hook["node_id"], "compiled_code": "call f()"}]})
    assert "Ann" not in str(run) and skipped["detail"].endswith("bad *****")


def test_a_sentence_that_a_check_has_the_database_raise_stays():
    test = {"raw_code": "{{ test_gaps() }}", "test_metadata": {"kwargs": {"model": "orders"}}}
    macro = {"macro_sql": (REPOSITORY / "macros/arguments/columns.sql").read_text()}
    known = {"nodes": {"test.shop.a": test}, "macros": {"macro.pillars.a": macro}}
    said = (
        "Invalid Input Error: orders has text in a that is no number; find it with pillars.is_type."
    )
    assert without_rows(said, "test.shop.a", known) == said
