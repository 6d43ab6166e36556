{#
    The rule on private values, which docs/privacy.md states. The macros that take no `spec` are plain
    Jinja, which the `pillars` command runs too.
#}
{#
    What a table and its ancestors say of privacy, for `_privacy_of`. `nodes` and `sources` are the
    graph's. `listed` are the names in `show_values`, where `true` stands for all.
#}
{% macro _privacy_marks(nodes, sources, node_id, listed) %}
    {% set marks = {"columns": {}, "table": none, "has_doubt": false} %}
    {% set holders = ["tags", "meta", "policy_tags", "column_mask", "databricks_tags"] %}
    {% for node in pillars._lineage(nodes, sources, node_id) %}
        {% set mark = pillars._mark_of(node) %}
        {% do marks.update({"has_doubt": true}) if mark %}
        {% if mark == "private" and not marks.table %}
            {% do marks.update({"table": "table" if loop.first else "maybe"}) %}
        {% endif %}
        {% for name, column in (node.get("columns") or {}).items() %}
            {# Most columns say nothing, and a macro's call is slow. #}
            {% set said = (column.items() | list) + ((column.get("config") or {}).items() | list) %}
            {% set has_any = said | selectattr("0", "in", holders) | selectattr("1") | list %}
            {% set mark = pillars._mark_of(column) if has_any else none %}
            {% set words = pillars._spaced(name) if mark else none %}
            {% if mark and marks.columns.get(words) != "column" %}
                {% do marks.columns.update({words: "column" if mark == "private" else "maybe"}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% set accepted = [] %}
    {% for test in nodes.values() | selectattr("test_metadata", "defined") | selectattr("test_metadata.name", "eq", "accepted_values") if node_id in test.depends_on.nodes %}
        {% do accepted.append(test.test_metadata.kwargs.get("column_name")) %}
    {% endfor %}
    {% for kind, names in {"listed": listed, "accepted": accepted}.items() %}
        {% do marks.update(
            {kind: names | map("string") | map("trim", '"` ') | map("lower") | list}
        ) %}
    {% endfor %}
    {% do marks.update({"plain": [] if marks.has_doubt else pillars._category_names()}) %}
    {{ return(marks) }}
{% endmacro %}

{#
    One word for a column, given as the user wrote it. An expression is as private as any column in it.

    column, table   it is marked private, here or upstream; or its table is
    maybe           it has a mark that Pillars does not know, or comes from a private table
    unnamed         nothing says that its values are harmless
    shown           its values may be named
#}
{% macro _privacy_of(marks, name) %}
    {% set found = [marks.table] %}
    {% set words = pillars._spaced(name) if marks.columns else "" %}
    {% for column, mark in marks.columns.items() if column in words %}
        {% do found.append(mark) %}
    {% endfor %}
    {% set bare = name | trim('"` ') %}
    {% if "column" in found %}
        {{ return("column") }} {% elif "table" in found %} {{ return("table") }}
    {% elif bare | lower in marks.listed or "true" in marks.listed %}
        {{ return("shown") }} {% elif "maybe" in found %} {{ return("maybe") }}
    {% endif %}
    {% set is_shown = bare | lower in marks.accepted or pillars._snake_case(bare) in marks.plain %}
    {{ return("shown" if is_shown else "unnamed") }}
{% endmacro %}

{# Whether `partition_by` on this column names no group. #}
{% macro _hides_groups(marks, name) %}
    {% set personal = "(^|_)(e_?mail|phone|ssn|passport|iban|surname|(first|last|full|user|customer|patient)_?name|birth(_?da[a-z]+)?|dob|address|diagnosis|ethnicity|religion)(_(no|number|code))?$" %}
    {% set privacy = pillars._privacy_of(marks, name) %}
    {% set is_personal = modules.re.search(personal, pillars._snake_case(name)) is not none %}
    {{ return(is_personal if privacy == "unnamed" else privacy != "shown") }}
{% endmacro %}

{# A pattern for the groups that are not named in other columns either, unless those are `shown`. #}
{% macro _personal_values() %}
    {% set forms = {
        "e-mail address": "@[A-Za-z0-9-]+[.][A-Za-z0-9]",
        "id, phone or card number": "(^|[ +])[0-9]{9,19}( |$)|[0-9]{3}[-. )]+[0-9]{2,4}[-. ][0-9]{4}([^0-9a-f]|$)",
        "bank account": "(^| )[A-Z]{2}[0-9]{2}[A-Z]{0,4}[0-9]{10}",
        "IP address": "([0-9]{1,3}[.]){3}[0-9]",
        "what could be taken for a numbered group": "^#[0-9]{1,5}$",
    } %}
    {{ return(forms.values() | join("|")) }}
{% endmacro %}

{# Of a table or a column: `private`, `unknown` if it has a tag or meta key that may mean so, or none. #}
{% macro _mark_of(described) %}
    {% set config, labels = described.get("config") or {}, [] %}
    {% for key in ["policy_tags", "column_mask"] if described.get(key) or config.get(key) %}
        {{ return("private") }}
    {% endfor %}
    {% set private = "pii|(^|_)(phi|pci|personal)(_|$)|sensitiv|confidential|restricted|secret|priva[tc]|hipaa|gdpr|ccpa|mask" %}
    {% set harmless = "((hourly|daily|nightly|weekly|monthly|raw|staging|intermediate|marts?|core|bronze|silver|gold|finance|sales|marketing|team|label|description|dimension|metrics|maturity)_)+$" %}
    {% for tags in [described.get("tags"), config.get("tags")] if tags %}
        {% for tag in ([tags] if tags is string else tags) %}
            {% do labels.append([tag, ""]) %}
        {% endfor %}
    {% endfor %}
    {% for name in ["source_meta", "meta", "databricks_tags"] %}
        {% for meta in [described.get(name), config.get(name)] if meta is mapping %}
            {% do labels.extend(
                meta.items() | rejectattr("0", "in", ["pillars", "owner"]) | list
            ) %}
        {% endfor %}
    {% endfor %}
    {% set found = [] %}
    {% for label, value in labels %}
        {% set words = pillars._snake_case(label | string) %}
        {% set denial = "(false|none|null|no)" %}
        {% set inner = modules.re.sub(
            "(?i)[\\w -]+.: .?" ~ denial ~ ".?[,}]", "", value | string
        ) %}
        {% if modules.re.search(private, words) %}
            {% set is_denied = modules.re.match(denial ~ "$", value | string | lower) %}
            {% do found.append("private") if not is_denied or modules.re.search("(^|_)no[nt]?_", words) %}
        {% elif inner and modules.re.search(private, pillars._snake_case(inner)) %}
            {% do found.append("private") %}
        {% elif not modules.re.match(harmless, words ~ "_") %} {% do found.append("unknown") %}
        {% endif %}
    {% endfor %}
    {{ return(found | min if found else none) }}
{% endmacro %}

{# A node, and then all of its ancestors. #}
{% macro _lineage(nodes, sources, node_id) %}
    {% set found, next = {}, namespace(ids=[node_id] if node_id else []) %}
    {% for _ in range(1000) if next.ids %}
        {% set parents = [] %}
        {% for id in next.ids | unique if id not in found %}
            {% do found.update({id: nodes.get(id) or sources.get(id) or {}}) %}
            {% do parents.extend((found[id].get("depends_on") or {}).get("nodes") or []) %}
        {% endfor %}
        {% set next.ids = parents %}
    {% endfor %}
    {{ return(found.values() | list) }}
{% endmacro %}

{% macro _spaced(name) %}
    {{ return(" " ~ modules.re.sub("\\W+", " ", name | lower) | trim ~ " ") }}
{% endmacro %}

{% macro _snake_case(name) %}
    {% set words = modules.re.findall("[A-Z]+[a-z0-9]*|[a-z0-9]+|[^\\x00-\\x7f]+", name) %}
    {{ return(words | join("_") | lower) }}
{% endmacro %}

{# `_privacy_of` for a column of the table that a check reads. #}
{% macro _privacy(spec, name) %}
    {% if "marks" not in spec %}
        {% set node = spec.get("node") or pillars._node_of(spec.relation) %}
        {% set marks = pillars._privacy_marks(
            graph.nodes, graph.sources, node.get("unique_id"), spec.get("show_values", [])
        ) %}
        {% do spec.update({"marks": marks}) %}
    {% endif %}
    {{ return(pillars._privacy_of(spec.marks, name)) }}
{% endmacro %}

{# Notes in the spec that some groups of this column go by a label, or that all do. #}
{% macro _protect_groups(spec, name) %}
    {% if not pillars._shows_values(spec, name) %}
        {% do spec.update({"labels_partitions": true}) %}
        {% do spec.update({"hides_partitions": true}) if pillars._hides_groups(spec.marks, name) %}
    {% endif %}
{% endmacro %}

{% macro _shows_values(spec, name) %}
    {{ return(pillars._privacy(spec, name) == "shown") }}
{% endmacro %}

{# `column`, `table` or `maybe`; none if the column is not private. #}
{% macro _private_by(spec, name) %}
    {% set privacy = pillars._privacy(spec, name) %}
    {{ return(none if privacy in ("shown", "unnamed") else privacy) }}
{% endmacro %}
