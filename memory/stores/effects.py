from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from identities.models import Agent
from multimind.privacy.models import Level
from multimind.privacy.registry import Effect
from multimind.privacy.scopes import Scope


def memory_changes(scope: Scope, going: QuerySet) -> Iterator[Effect]:
    """Names the agents whose memory holds these rows, other than the one that the erasure is about."""
    if scope.level != Level.ACCOUNT:
        for agent in Agent.objects.filter(~Q(pk=scope.agent_id), pk__in=going.values("agent")):
            yield Effect(_("%(agent)s forgets what it remembers of this.") % {"agent": agent.name})
