"""What is about to leave, and the checks and the record that come before any send."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.errors import Conflict, NotAllowed, OverLimit
from multimind.llm.models import ProviderKey
from multimind.llm.servers import Server
from multimind.llm.targets import Target
from multimind.outbound.models import Disclosure, Purpose
from multimind.outbound.standins.mask import Hiding, Mask
from multimind.outbound.standins.words import Word, words_of
from multimind.outbound.usage import Quota, budget_of
from multimind.privacy.rows import all_stand, check_not_erased, kept_local

# Nobody waits for these, so a local model serves people first.
_BACKGROUND = {Purpose.HEARTBEAT, Purpose.TITLE, Purpose.SUMMARY, Purpose.FACTS, Purpose.INSIGHTS}
_WEB = {Disclosure.Kind.SEARCH_ENGINE, Disclosure.Kind.WEB_PAGE}


class KeptLocal(Conflict):
    """Something that must stay local was about to leave."""

    def __init__(self, recipient: str) -> None:
        message = _("This is kept local, so it was not sent to %(provider)s. Release it, or choose a local model.")
        super().__init__(message % {"provider": recipient})


@dataclass(eq=False)
class Envelope:
    """Whose words are sent, why, and which stored rows they come from."""

    user: User
    agent_id: UUID | None
    purpose: Purpose
    rows: set[Model] = field(default_factory=set)
    local_only: bool = False  # it holds words that are not stored, and that must not leave either
    turns: Sequence[UUID] = ()  # for the record
    hiding: Hiding = field(default_factory=Hiding)

    @property
    def in_background(self) -> bool:
        return self.purpose in _BACKGROUND

    def stays_local(self) -> bool:
        return self.local_only or bool(kept_local(self.rows))

    @cached_property
    def quota(self) -> Quota:
        return Quota.of(self.user)

    @cached_property
    def _words(self) -> list[Word]:
        return words_of(self.user)

    def mask_for(self, server: Server) -> Mask | None:
        """New stand-ins for one request, unless it goes as written."""
        is_on = self.user.stand_ins and self.hiding.is_on
        if server.is_local or not (is_on or self.hiding.for_others):
            return None
        return Mask(self.user, self.agent_id, self.hiding, self._words if is_on else ())

    def disclose(self, kind: Disclosure.Kind, name: str = "", *, is_local: bool = False, **fields: Any) -> Disclosure:
        """Records that it is about to be sent, or raises why it may not be.

        Under the person's lock, an erasure comes either before, and then nothing is sent, or after, and then its
        receipt names the recipient. A tool may be sent what is kept local, since the person approves its arguments.
        """
        if kind in _WEB and not self.user.role.web_search:
            raise NotAllowed(_("Your role does not allow web search."))
        leaves = not is_local and self.purpose != Purpose.TOOL
        with writing(self.user.pk):
            if (leaves and self.local_only) or not all_stand(self.rows, may_leave=leaves):
                check_not_erased(self.rows)
                raise KeptLocal(name)
            if kind == Disclosure.Kind.PROVIDER and self.purpose != Purpose.EMBEDDING:
                self.quota.check()  # embedding an import would otherwise use up the quota for chatting
            about = {"user": self.user, "agent_id": self.agent_id, "purpose": self.purpose, "turns": self.turns}
            return Disclosure.objects.create(kind=kind, name=name, **about, **fields)

    def disclose_to(self, server: Server, model: str) -> Disclosure:
        if isinstance(server, Target) and self.purpose != Purpose.EMBEDDING:
            check_target(self.user, server)
        if server.own_key_id and not ProviderKey.objects.filter(pk=server.own_key_id, user=self.user).exists():
            raise Conflict(_("Your own key was removed meanwhile, so nothing was sent with it. Try again."))
        about = {"model": model, "own_key": bool(server.own_key_id)}
        return self.disclose(Disclosure.Kind.PROVIDER, server.provider, is_local=server.is_local, **about)

    def disclose_to_tool_server(self, id: UUID, name: str) -> Disclosure:
        if not self.user.role.allows_tool_server(id):
            raise NotAllowed(_("Your role does not allow %(name)s.") % {"name": name})
        return self.disclose(Disclosure.Kind.TOOL_SERVER, name)


def check_target(user: User, target: Target) -> None:
    """Refuses a model that the person's role does not allow, or that their budget no longer pays for."""
    if not user.role.allows_model(target.model_id, is_default=target.is_default):
        raise NotAllowed(_("Your role does not allow %(name)s.") % {"name": target.name})
    if target.costs_site and (budget := budget_of(user)) and budget.is_spent:
        raise OverLimit(budget.warning)
