from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.utils.translation import gettext as _

from identities.profiles.fields import label_of
from identities.profiles.sharing import cleared_ticks
from multimind.accounts.http import SignedInRequest
from multimind.text import listed


@contextmanager
def telling_of_cleared_ticks(request: SignedInRequest) -> Iterator[None]:
    """Tells the person of each shared field that an agent stops seeing through the enclosed change."""
    with cleared_ticks(request.user) as cleared:
        yield
    agents = defaultdict(list)
    for agent, name in cleared:
        agents[name].append(agent.name)
    for name, names in agents.items():
        words = {"field": label_of(name), "agents": listed(names)}
        messages.warning(request, _("“%(field)s” is no longer shared with %(agents)s.") % words)
