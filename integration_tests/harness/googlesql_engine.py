"""Tables and views in memory, on which ZetaSQL runs BigQuery's statements.

ZetaSQL is Google's own analyzer and reference evaluator of BigQuery's SQL. It is given only the
language features below, which BigQuery has. It knows nothing of BigQuery's planner and quotas.
"""

import re
from dataclasses import dataclass, field
from unittest.mock import patch

import wasmtime
from zetasql import types
from zetasql.core import ZetaSqlLocalService
from zetasql.core.local_service import local_service_pb2 as messages

FEATURES = [
    *("ANALYTIC_FUNCTIONS", "CIVIL_TIME", "JSON_ARRAY_FUNCTIONS", "NULLS_FIRST_LAST_IN_ORDER_BY"),
    *("NUMERIC_TYPE", "NULL_HANDLING_MODIFIER_IN_AGGREGATE", "ORDER_BY_IN_AGGREGATE"),
    *("SAFE_FUNCTION_CALL", "TYPEOF_FUNCTION", "WITH_ON_SUBQUERY", "IS_DISTINCT"),
    *(
        "GROUPING_SETS",
        "GROUP_BY_ROLLUP",
        "BIGNUMERIC_TYPE",
        "CREATE_TABLE_CLUSTER_BY",
        "CREATE_TABLE_PARTITION_BY",
        "OMIT_INSERT_COLUMN_LIST",
    ),
]
LONGEST_STATEMENT = 1_024_000
_TABLE = re.compile(r"(?:`pillars`\.)?`?\b(main_\w+)`?\.`?(\w+)`?")
_OPTIONS = r"(?:\s+options\s*\(.*?\))?"
# ZetaSQL analyzes this function but cannot evaluate it.
_QUANTILE = re.compile(r"approx_quantiles\((.*?), 1000\)\[offset\(cast\(([\d.]+) \* 1000")
_EXACT_QUANTILE = r"array_agg(\1 ignore nulls order by \1)[offset(cast(\2 * (count(\1) - 1)"


@dataclass
class Table:
    columns: list
    rows: list = field(default_factory=list)
    view: str | None = None  # its query
    description: str | None = None


class Engine:
    def __init__(self):
        config = wasmtime.Config()
        config.cache = True  # it takes minutes to compile
        with patch("zetasql.core.wasm_client.Config", return_value=config):
            self._call = ZetaSqlLocalService().wasm_client.call_grpc_func
        self._language = types.LanguageOptions(
            product_mode=types.ProductMode.PRODUCT_EXTERNAL,
            enabled_language_features=[types.LanguageFeature[f"FEATURE_{f}"] for f in FEATURES],
        ).to_proto()
        self.schemas = {}  # the tables of each, by name

    def run(self, sql):
        """The statement's type, and its result."""
        if len(sql) > LONGEST_STATEMENT:
            raise ValueError("The query is too large.")
        sql = re.sub(r"(?m)^\s*(--.*|/\* \{.*\} \*/)", "", sql).strip().rstrip(";")
        if re.match(r"(?i)create schema", sql):
            self.schemas.setdefault(re.findall(r"\w+", sql)[-1], {})
            return "CREATE_SCHEMA", None
        if re.match(r"(?i)drop schema", sql):
            self.schemas.pop(re.findall(r"main_\w+", sql)[0])
            return "DROP_SCHEMA", None
        if not (verb := re.match(r"(?i)create|insert|delete|drop", sql)):
            return "SELECT", self._select(sql)
        target = _TABLE.search(sql)
        tables, name, rest = self.schemas[target[1]], target[2], sql[target.end() :]
        is_view = "view" in sql[: target.start()].lower()
        if verb[0].lower() == "drop":
            tables.pop(name, None)
        elif verb[0].lower() == "create":
            self._create(tables, name, sql, rest, is_view)
        else:
            self._analyze(sql)
            tables[name].rows = self._changed(tables[name], target[0], rest)
        return verb[0].upper(), None

    def _create(self, tables, name, sql, rest, is_view):
        if query := re.fullmatch(rf"(?is){_OPTIONS}\s+as\s(.*)", rest):
            tables[name] = self._select(
                f"select * from ({query[1]}\n) limit {0 if is_view else 10**9}"
            )
            tables[name].view = query[1] if is_view else None
        elif name not in tables:
            self._analyze(f"create table anew {rest}")
            columns = re.findall(
                r"(`.*?`|\w+) (\w+)", re.split("(?:partition|cluster) by", rest)[0]
            )
            casts = ", ".join(f"cast(null as {kind}) as {column}" for column, kind in columns)
            tables[name] = self._select(f"select {casts} limit 0")

    def _changed(self, table, relation, rest):
        """The rows after a DELETE or an INSERT."""
        if condition := re.fullmatch(r"(?s)\s*where (.*)", rest):
            return self._select(f"select * from {relation} where ({condition[1]}) is not true").rows
        given, query = re.fullmatch(r"(?s)\s*(?:\((.*?)\))?\s*(select.*|values.*)", rest).groups()
        query = re.sub(r"(?s)^values \((.*)\)$", r"select \1", query)
        names = [column.name for column in table.columns]
        places = [names.index(name) for name in given.split(", ")] if given else range(len(names))
        added = []
        for row in self._select(query).rows:
            added.append(type(row)(cell=[{}] * len(names)))
            for place, cell in zip(places, row.cell, strict=True):
                added[-1].cell[place].CopyFrom(cell)
        return table.rows + added

    def _select(self, sql):
        if _QUANTILE.search(self._with_views(sql)):
            self._analyze(sql)
        request = messages.EvaluateQueryRequest()
        request.sql = _QUANTILE.sub(_EXACT_QUANTILE, self._prepare(sql, request))
        for table in request.simple_catalog.table:
            schema, name = table.name.split("___")
            request.table_content[table.name].table_data.row.extend(self.schemas[schema][name].rows)
        answer = self._call(
            "ZetaSqlLocalService_EvaluateQuery", request, messages.EvaluateQueryResponse
        )
        return Table(list(answer.prepared.columns), list(answer.content.table_data.row))

    def _analyze(self, sql):
        request = messages.AnalyzeRequest()
        request.sql_statement = self._prepare(sql, request)
        self._call("ZetaSqlLocalService_Analyze", request, messages.AnalyzeResponse)

    def _prepare(self, sql, request):
        """Gives the request its options and tables, and returns the statement under their names."""
        sql = self._with_views(sql)
        request.options.language_options.CopyFrom(self._language)
        request.options.default_timezone = "America/St_Johns"
        catalog = request.simple_catalog
        catalog.builtin_function_options.language_options.CopyFrom(self._language)
        for schema, name in set(_TABLE.findall(_without_texts(sql))):
            columns = self._table(schema, name).columns
            table = catalog.table.add(name=f"{schema}___{name}")
            for column in columns:
                table.column.add(name=column.name, type=column.type, is_writable_column=True)
        sql = sql.replace(" as bigint)", " as int64)")  # dbt's alias, which only BigQuery knows
        return _outside_texts(sql, lambda table: f"{table[1]}___{table[2]}")

    def _with_views(self, sql):
        def expanded(name):
            view = self._table(name[1], name[2]).view
            return f"({self._with_views(view)}\n)" if view else name[0]

        return _outside_texts(sql, expanded)

    def _table(self, schema, name):
        if name not in self.schemas.get(schema, {}):
            raise ValueError(f"Not found: Table pillars:{schema}.{name}")
        return self.schemas[schema][name]


_TEXT = r"'(?:[^'\\\n]|\\.)*+'"


def _without_texts(sql):
    return re.sub(_TEXT, "''", sql)


def _outside_texts(sql, replacement):
    """Replaces the names of tables."""
    pattern = f"{_TEXT}|{_TABLE.pattern}"
    return re.sub(pattern, lambda found: replacement(found) if found[1] else found[0], sql)
