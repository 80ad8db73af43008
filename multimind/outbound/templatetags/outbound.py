from django import template

from multimind.accounts.models import User
from multimind.outbound.budgets import Budget, dollars
from multimind.privacy.rows import kept_local

register = template.Library()
register.filter(dollars)
register.simple_tag(kept_local, name="kept_local_among")


@register.simple_tag
def budget_of(user: User) -> Budget | None:
    return Budget.of(user)
