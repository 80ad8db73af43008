from django.contrib import messages
from django.utils.translation import gettext as _

from identities.agents.choices import agent_settings_of
from identities.models import Agent
from multimind.accounts.http import SignedInRequest


def tell_saved(request: SignedInRequest, agent: Agent, *, is_memory: bool) -> None:
    """Confirms a save, and says when the agent will see it."""
    if is_memory and not agent_settings_of(request.user, agent).remembers:
        messages.success(request, _("Saved. It is not sent while memory is off."))
    else:
        messages.success(request, _("Saved. It applies from the next message."))
