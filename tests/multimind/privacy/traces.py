"""Searching every table of the database, whichever app owns it."""

from collections import defaultdict

from django.db import connection


def traces(pattern):
    """For each text that matches the regular expression, the tables that hold it."""
    selects = [
        f"SELECT DISTINCT '{table}', (regexp_matches(t::text, %(pattern)s, 'gi'))[1] FROM {table} t"
        for table in connection.introspection.table_names()
    ]
    found = defaultdict(set)
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), {"pattern": pattern})
        for table, text in cursor.fetchall():
            found[text.lower()].add(table)
    return dict(found)


def tables_with(word):
    return set().union(*traces(word).values())
