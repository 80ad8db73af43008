from typing import Any

from django import template
from django.utils import timezone

from multimind.privacy.models import Erasure
from multimind.privacy.receipts import Timeline
from multimind.privacy.upkeep.models import HOUR, Step

register = template.Library()


@register.simple_tag
def timeline_of(erasure: Erasure) -> dict[str, Any]:
    timeline = Timeline()
    receipt = timeline.receipt(erasure)
    return receipt | {
        "steps_left": [Step(step).label for step in erasure.scrub_remaining],
        "makes_backups": timeline.schedule.backups_enabled,
        "backups_are_late": receipt["backups_until"] and receipt["backups_until"] < timezone.now() - HOUR,
    }
