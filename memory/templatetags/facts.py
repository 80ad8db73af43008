from typing import Any

from django import template
from django.db.models import Q

from identities.models import Agent
from memory.facts.lending import lent_facts
from multimind.accounts.models import User

register = template.Library()


@register.inclusion_tag("memory/_loans.html")
def loan_grid(user: User) -> dict[str, Any]:
    """The lent facts by agents, for the sharing page."""
    lent = {fact: {loan.agent_id for loan in fact.open_loans} for fact in lent_facts(user)}  # type: ignore[attr-defined]
    usable = Q(pk__in=Agent.objects.usable_by(user).values("pk"))
    agents = Agent.objects.filter(usable | Q(pk__in=set().union(*lent.values())))
    return {"rows": lent.items(), "agents": agents}
