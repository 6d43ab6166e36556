{% macro not_empty(relation) %}
    {% if not execute %} {{ return("select 1") }} {% endif %}
    {# On a table, rather than under a column, it asks for a row. #}
    {% if kwargs.get("column_name") is none %}
        {% set spec = pillars._spec(
            "not_empty", relation, kwargs, own={"negate": ["boolean", false]}
        ) %}
        {% set bound = {"max": 0} if spec.negate else {"min": 1} %}
        {{ return(pillars.row_count(relation, _spec=spec, **bound)) }}
    {% endif %}
    {% set spec = pillars._rule_spec("not_empty", relation, kwargs) %}
    {% set has_content = spec.sql.matches.format(
        "coalesce(value_text, '')", pillars._text("[^ \\t\\r\\n]")
    ) %}
    {{
        pillars._rule_findings(
            spec,
            has_content,
            ["are null or blank", "are neither null nor blank"],
            judges_nulls=true,
        )
    }}
{% endmacro %}
