"""Searching every table of the database, whichever app owns it."""

import re
from collections import defaultdict

from django.db import connection

BYTEA_COLUMNS = """
    SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' AND data_type = 'bytea'
"""


def traces(pattern):
    """For each text that matches the regular expression, the tables that hold it."""
    found = defaultdict(set)
    for table, text in (*_in_text(pattern), *_in_bytes(pattern)):
        found[text.lower()].add(table)
    return dict(found)


def tables_with(word):
    return set().union(*traces(word).values())


def _in_text(pattern):
    select = "SELECT DISTINCT '{0}', (regexp_matches(t::text, %(pattern)s, 'gi'))[1] FROM {0} t"
    return _rows(map(select.format, connection.introspection.table_names()), {"pattern": pattern})


def _in_bytes(pattern):
    """A row's text spells these columns in hex, where no word would be found."""
    selects = [f"SELECT '{table}', {column} FROM {table}" for table, column in _rows([BYTEA_COLUMNS])]
    for table, data in _rows(selects):
        for text in re.findall(pattern, bytes(data or b"").decode(errors="replace"), re.IGNORECASE):
            yield table, text


def _rows(selects, values=None):
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), values)
        return cursor.fetchall()
