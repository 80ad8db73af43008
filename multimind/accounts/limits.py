"""Rate limits live in Postgres, so that every web process counts together."""

import re
import time
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.utils.crypto import salted_hmac

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_COUNT = """
    INSERT INTO accounts_requestcount AS old (person_id, minute, count) VALUES (%s, %s, 1)
    ON CONFLICT (person_id) DO UPDATE
    SET minute = excluded.minute, count = CASE WHEN old.minute = excluded.minute THEN old.count + 1 ELSE 1 END
    RETURNING count
"""


def count_request(user_id: UUID) -> int:
    """Counts one API request. Returns the seconds to wait, or 0 when it is within the limit."""
    minute, second = divmod(int(time.time()), 60)
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, [user_id, minute])
        (count,) = cursor.fetchone()
    return 60 - second if count > settings.API_REQUESTS_PER_MINUTE else 0


def cache_key(key: str, key_prefix: str, version: int) -> str:
    """Hides the addresses and names in allauth's keys. A person's id stays readable, for erasure to find."""
    person = _UUID.search(key)
    digest = salted_hmac("multimind.cache", f"{key_prefix}:{version}:{key}", algorithm="sha256").hexdigest()
    return f"{person[0] if person else ''}:{digest}"
