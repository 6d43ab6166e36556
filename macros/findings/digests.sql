{#
    Stand-ins for the values that may not be named. Anyone could test a guess against a plain digest,
    so digests take the random key that `pillars ingest` keeps in the table `pillars_key`. Only the
    database reads it: it is in no statement, and so in no log.
#}
{#
    {sql, id}: a subquery for the key, or none while there is no key; and a name for it that is safe to
    store. Digests compare only under the same `id`, and without a key no two runs have the same.
#}
{% macro _digest_key(spec) %}
    {% if "digest_key" not in spec %}
        {% set table = pillars._can_query("") and pillars._history_relation("pillars_key") %}
        {% set key = "(select min(secret) from {})".format(table) %}
        {% set id = (
            table
            and pillars._query("select " ~ spec.sql.digest.format(key) ~ " as id")[0][0]
        ) %}
        {% do spec.update(
            {"digest_key": {"sql": key if id else none, "id": id or invocation_id}}
        ) %}
    {% endif %}
    {{ return(spec.digest_key) }}
{% endmacro %}

{# Six characters. Without a key they are a plain digest, which must not leave the query. #}
{% macro _keyed_digest(spec, text) %}
    {% set key, plain = pillars._digest_key(spec).sql, spec.sql.digest.format(text) %}
    {{ return(spec.sql.digest.format(key ~ " || " ~ plain) if key else plain) }}
{% endmacro %}

{#
    For a SELECT list: what stands for a value that may not be named, in a profile. Without a key it is
    the value's place by `rows`, its total in the whole query, and means nothing in another query.
#}
{% macro _value_digest(spec, value, rows) %}
    {% set digest = pillars._keyed_digest(spec, value) %}
    {% set place = "cast(dense_rank() over (order by {} desc, {}) as {})".format(
        rows, digest, spec.sql.string
    ) %}
    {{ return(digest if pillars._digest_key(spec).sql else place) }}
{% endmacro %}
