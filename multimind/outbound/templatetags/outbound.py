from django import template

from multimind.outbound.usage import budget_of, dollars
from multimind.privacy.rows import kept_local

register = template.Library()
register.filter(dollars)
register.simple_tag(kept_local, name="kept_local_among")
register.simple_tag(budget_of)
