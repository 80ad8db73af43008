from django import template
from django.urls import reverse
from django.utils.safestring import SafeString

from identities.models import Agent
from identities.profiles.fields import label_of
from multimind.templatetags.ui import avatar

register = template.Library()
register.filter("field_label", label_of)
register.filter("usable_by", Agent.is_usable_by)


@register.simple_tag
def agent_avatar(agent: Agent, size: str = "md") -> SafeString:
    changed = agent.avatar_changed_at
    picture = reverse("identities:avatar", args=[agent.pk], query={"at": changed.timestamp()}) if changed else ""
    return avatar(agent.name, picture, agent.emoji, size)
