{# The two tables that `reconciles` compares: "here" is the tested one, and "there" is its `to`. #}
{#
    The spec of each, with its periods planned and `metrics`: a list of {kind, name, sql}, with the rows first. The first has
    `learned_periods` too, the number of earlier periods from which each learns its usual ratio.
#}
{% macro _reconciled_sides(relation, arguments) %}
    {% set here = pillars._spec(
        "reconciles",
        relation,
        arguments,
        "all",
        {
            "to": ["any", none],
            "to_timestamp_column": ["text", none],
            "to_partition_by": ["list", none],
            "to_where": ["text", none],
            "sum": ["list", []],
            "to_sum": ["list", none],
            "count": ["list", []],
            "to_count": ["list", none],
            "ratio": ["size", none],
            "sum_ratio": ["size", none],
            "tolerance_pct": ["percent", none],
        },
    ) %}
    {# A bare name would hide the table from dbt's lineage. #}
    {% if not modules.re.search("[.(]|__dbt__cte__", here.to | string) %}
        {% do pillars._refuse(
            here, "it needs `to`, written as ref('orders') or source('shop', 'orders')"
        ) %}
    {% endif %}
    {% for name in ["sum", "count", "partition_by"] if here["to_" ~ name] is not none and here["to_" ~ name] | length != here[name] | length %}
        {% do pillars._refuse(
            here, "`to_" ~ name ~ "` must name one column for each in `" ~ name ~ "`"
        ) %}
    {% endfor %}
    {% for name in ["ratio", "sum_ratio"] if here[name] == 0 %}
        {% do pillars._refuse(here, "`" ~ name ~ "` must be above 0") %}
    {% endfor %}

    {% set learned = {"minute": 48, "day": 28}.get(here.period.unit, 12) %}
    {% do pillars._plan_periods(here) %}
    {% set history = here.chart + (0 if here.ratio else learned) %}
    {% do pillars._plan_periods(here, history) %}

    {% set passed_on = {
        "timestamp_column": here.to_timestamp_column
        or pillars._timestamp_column(relation, arguments),
        "partition_by": here.to_partition_by or arguments.get("partition_by"),
    } %}
    {% for name in "period window due_after timezone stored_timezone days holidays ignore as_of show_values".split() %}
        {% do passed_on.update({name: arguments.get(name)}) %}
    {% endfor %}
    {% set there = pillars._spec("reconciles", here.to, passed_on, "all") %}
    {% set other_node = pillars._other_node(here.to) %}
    {# A source goes by its full name, since a model often has the name of the table that it reads. #}
    {% set parts = [
        other_node.get("source_name"),
        other_node.get("name") or there.table,
        "v" ~ other_node.version if other_node.get("version") else none,
    ] %}
    {% do there.update({"clock": here.clock, "table": parts | select | join(".")}) %}
    {% do pillars._plan_periods(there, history) %}
    {% set kept = " and (" ~ here.to_where ~ "\n)" if here.to_where else "" %}
    {% do there.update({"scan_filter": there.scan_filter ~ kept, "and_kept": kept}) %}

    {% for side, prefix in [(here, ""), (there, "to_")] %}
        {% do side.update({"metrics": [{"kind": "rows", "name": ""}]}) %}
        {% for kind, type in [("sum", "number_column"), ("count", "column")] %}
            {% set argument = prefix ~ kind if here[prefix ~ kind] else kind %}
            {% for name in here[argument] %}
                {% do side.metrics.append(
                    {
                        "kind": kind,
                        "name": name | string,
                        "sql": pillars._parse_value(side, argument, type, name),
                    }
                ) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% set names = pillars._parse_value(
        here, "partition_by", "list", arguments.get("partition_by") or []
    ) %}
    {% set other = {"node": other_node, "relation": here.to, "show_values": here.show_values} %}
    {% set hidden = [] %}
    {% for name, other_name in zip(names, here.to_partition_by or names) %}
        {% do hidden.append(name) if not pillars._shows_values(here, name) or pillars._private_by(other, other_name) %}
    {% endfor %}
    {% do here.update({"learned_periods": learned, "hides_partitions": hidden != []}) %}
    {% do here.update({"labels_partitions": hidden != []}) %}
    {% do there.update({"hides_partitions": hidden != []}) %}
    {{ return([here, there]) }}
{% endmacro %}

{# The node that `to` names, or an empty dict. #}
{% macro _other_node(relation) %}
    {% set tested = pillars._tested_node().get("unique_id") %}
    {% for node_id in (model or {}).get("depends_on", {}).get("nodes", []) if model.get("test_metadata") and node_id != tested %}
        {{ return(graph.nodes.get(node_id) or graph.sources.get(node_id) or {}) }}
    {% endfor %}
    {{ return(pillars._node_of(relation)) }}
{% endmacro %}

{#
    A SELECT of both tables' measures by `partition_key` and `period_index`: `rows_here`, and for
    each other metric n its `total_n_here`. A sum also has those of its values' sizes and squares,
    `gross_n_here` and `squares_n_here`. The same goes for `there`. Returns it with those names.
#}
{% macro _measured_sides(here, there) %}
    {% set names, selects = [], [] %}
    {% for side, spec in [("here", here), ("there", there)] %}
        {% set sums = {} %}
        {% for metric in spec.metrics[1:] %}
            {% set n = loop.index %}
            {% if metric.kind == "sum" %}
                {# This leaves out NaN and infinity, and whatever has no square. #}
                {% set value = "case when abs({0}) between 1e-50 and 1e50 then {0} end".format(
                    "cast({} as {})".format(metric.sql, here.sql.double)
                ) %}
                {% do sums.update(
                    {
                        "total_" ~ n: value,
                        "gross_" ~ n: "abs(" ~ value ~ ")",
                        "squares_" ~ n: "power(" ~ value ~ ", 2)",
                    }
                ) %}
            {% else %}
                {% do sums.update(
                    {
                        "total_"
                        ~ n: "case when ("
                        ~ metric.sql
                        ~ ") is not null then "
                        ~ (spec.row_count_column or 1)
                        ~ " end"
                    }
                ) %}
            {% endif %}
        {% endfor %}
        {% set select %}
            select partition_key, period_index
                {% for name in ["rows"] + sums | list %}
                    {% do names.append(name ~ "_" ~ side) %}
                    {% for each in ["here", "there"] %}, {{ "0e0" if each != side else name if name in sums else "row_count" }} as {{ name }}_{{ each }}{% endfor %}
                {% endfor %}
            from ({{ pillars._period_counts(spec, sums) }}) as counted_{{ side }}
        {% endset %}
        {% do selects.append(select) %}
    {% endfor %}
    {% set query %}
        select partition_key, period_index {% for name in names %}, sum({{ name }}) as {{ name }}{% endfor %}
        from ({{ selects | join(" union all ") }}) as sides
        group by 1, 2
    {% endset %}
    {{ return([query, names]) }}
{% endmacro %}
