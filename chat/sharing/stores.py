from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chat.forgetting.erasing import with_emptied
from chat.models import Attachment, Conversation, Message
from chat.sharing.links import shares_of
from chat.sharing.models import Share, SharedMessage
from memory.facts.erasing import facts_to_erase
from memory.models import GroupLoan
from multimind.accounts.models import User
from multimind.outbound.models import Disclosure
from multimind.outbound.told import days_told, providers_told
from multimind.privacy.export import json_lines, table_file
from multimind.privacy.models import Source
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Store, register
from multimind.privacy.scopes import CONVERSATION, EVENT, TURN, Scope

SHARE = "share"


@register
class ShareStore(Store):
    """A link holds no words. It loses each message that is erased, and goes with the last."""

    models = (Share, SharedMessage)
    kinds = {SHARE: _("Shared links")}

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        staying = SharedMessage.objects.filter(share=OuterRef("pk")).exclude(message__source__in=scope.erased_turns)
        yield ErasableRows(SHARE, Share.objects.filter(~Exists(staying), user=scope.user))
        yield ErasableRows("", SharedMessage.objects.filter(message__source__in=scope.erased_turns))

    def effects(self, scope: Scope) -> Iterator[Effect]:
        if SharedMessage.objects.filter(message__source__in=scope.erased_turns).exists():
            yield Effect(gettext("The links that you shared stop showing these messages."))

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The days on which a link to any of it was made, revoked or not."""
        days = days_told(scope.user, Disclosure.Kind.LINK, scope.erased_turns.values("pk"))
        return {"links": days} if days else {}

    def export(self, user: User) -> Iterator[ExportFile]:
        """Without their ids, which would open them."""
        rows = (
            {
                "message_ids": [each.message_id for each in share.shown.all()],
                "public": share.public,
                "created_at": share.created_at,
            }
            for share in shares_of(user).reverse()
        )
        yield json_lines("shares.jsonl", rows)


@register
class QuotationStore(Store):
    """Quotations are attachments, in the conversations' store. This one has their turns go with what they quote."""

    models = ()

    def followers(self, scope: Scope) -> Iterator[Scope]:
        """A turn that only leaves memory takes those that quote it out of memory too."""
        erased = _turns_quoting(scope.user, scope.erased_turns)
        forgotten = _turns_quoting(scope.user, scope.forgotten_turns) - erased
        if erased or forgotten:
            yield with_emptied(Scope(scope.user, items={TURN: list(erased), EVENT: list(forgotten)}, cause=scope.cause))

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield from ()

    def effects(self, scope: Scope) -> Iterator[Effect]:
        staying = Attachment.objects.exclude(message__source__in=scope.erased_turns)
        quotations = staying.filter(quoted__source__in=scope.erased_turns)
        for name in quotations.values_list("message__conversation__agent__name", flat=True):
            yield Effect(gettext("What you passed on to %(agent)s goes too, with its reply.") % {"agent": name})

    def export(self, user: User) -> Iterator[ExportFile]:
        quotations = Attachment.objects.filter(message__user=user, quoted__isnull=False)
        yield table_file("quotations.jsonl", quotations, "message_id", "name", "quoted_id")


@register
class GroupLoanStore(Store):
    """A loan goes with its fact, and ends when its member erases their part in the group."""

    models = (GroupLoan,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", _loans_left_behind(scope), blanked={"ended": True})

    def effects(self, scope: Scope) -> Iterator[Effect]:
        ending = GroupLoan.objects.filter(fact__in=facts_to_erase(scope), ended=False) | _loans_left_behind(scope)
        for group in Conversation.objects.filter(pk__in=ending.values("conversation_id")).order_by("created_at"):
            text = gettext("The group “%(group)s” is no longer told facts that you lent it.")
            yield Effect(text % {"group": group.title or gettext("Untitled")})

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The providers that have answered any member since a fact was first lent."""
        loans = GroupLoan.objects.filter(fact__in=facts_to_erase(scope))
        lent_before = loans.filter(conversation_id=OuterRef("conversation"), created_at__lte=OuterRef("created_at"))
        later = Message.objects.filter(Exists(lent_before), conversation__in=loans.values("conversation_id"))
        return {"providers": providers_told(Q(user__in=later.values("user"), turns__overlap=later.values("source")))}

    def export(self, user: User) -> Iterator[ExportFile]:
        loans = GroupLoan.objects.filter(fact__user=user, ended=False).order_by("pk")
        yield json_lines("memory/group-loans.jsonl", loans.values("fact_id", "conversation_id", "created_at"))


def _loans_left_behind(scope: Scope) -> QuerySet[GroupLoan]:
    left = Conversation.objects.filter(scope.everything() | Q(pk__in=scope.picked(CONVERSATION)), group=True)
    return GroupLoan.objects.filter(fact__user=scope.user, conversation_id__in=left.values("pk"), ended=False)


def _turns_quoting(user: User, turns: QuerySet[Source]) -> set[UUID]:
    """The other turns that quote one of these, or quote a turn that does."""
    own = Attachment.objects.filter(message__user=user, quoted__isnull=False).exclude(message__source__in=turns)
    found: set[UUID] = set()
    newest: QuerySet[Source] | set[UUID] = turns
    while newest := set(own.filter(quoted__source__in=newest).values_list("message__source", flat=True)) - found:
        found |= newest
    return found
