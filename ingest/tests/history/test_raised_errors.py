"""An error that a project's own code raises keeps that code's words, and no row's."""

import pytest

from pillars.dbt.artifacts.error_sentences import cause_in
from pillars.history.raised_errors import without_rows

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
        ("raise KeyError(row.shop)", OPEN, "KeyError: 'north'", None),
        ("rates[row.currency]", MARKED, "KeyError: 'CHF'", None),
        ("row['amount']", MARKED, "KeyError: 'amount'", None),
        ("codes[row.diagnosis]", MARKED, "KeyError: 'HIV'", "KeyError: '*****'"),
        ("codes[row[1]]", MARKED, "KeyError: 'zq flu'", "KeyError: '*****'"),
        ("raise ValueError('no rate for CHF')", MARKED, "ValueError: no rate for CHF", None),
        ("raise Stop(f'bad {row}')", OPEN, "Stop: bad zq\n\n  4711 Zoë", "Stop: bad *****"),
        ("raise Exception(row)", OPEN, "Exception: ('zq', 4711)", "Exception: ('*****)"),
        ("assert ok, row", OPEN, "AssertionError: zq", "AssertionError: *****"),
        ("parse(day)", MARKED, "a.ParserError: Unknown format: zq", "ParserError: *****"),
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
        (GUARD, "[zq] is bad", "[***** bad"),
        (GUARD, "bad zq\n  compiled code at x", "bad *****"),
        ("select raise_error(name)", "[USER_RAISED_EXCEPTION] zq", "[USER_RAISED_EXCEPTION] *****"),
        ("fail(name)", 'TrinoUserError(type=A, name=B, message="zq", query_id=1)', "*****"),
        ("select f(a)", "zq\n  CONTEXT:  f at RAISE", "***** CONTEXT: f at RAISE"),
        (GUARD, 'Parser Error: syntax error at or near "form"', None),
        ("select a / b", "division by zero", None),
    ],
)
def test_an_error_raised_in_sql(code, raised, kept):
    message = f"Database Error in model orders (models/orders.sql)\n  {raised}"
    assert cause_in(without_rows(message, ID, manifest(code, OPEN))) == (kept or raised)
