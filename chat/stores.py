from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, Func, JSONField, OuterRef, Q, QuerySet, Value
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chat.conversations import branches, exporting
from chat.conversations.attachments import ATTACHMENT
from chat.conversations.digests import SUMMARY, TITLE
from chat.conversations.folders import FOLDER, folders_of
from chat.conversations.following import memory_follow
from chat.conversations.groups import silences_agent, tell_of_leaving
from chat.forgetting.words import turn_matches
from chat.models import (
    Attachment,
    Conversation,
    Folder,
    GroupNotice,
    Membership,
    Message,
    StoredFile,
    Summary,
    ToolCall,
)
from identities.models import AgentFile
from identities.stores import agents_to_erase
from memory.facts.erasing import meant_facts
from memory.models import Block
from memory.stores.texts import BLOCK_LINE
from multimind.accounts.models import User
from multimind.outbound.told import providers_told
from multimind.privacy.export import json_lines
from multimind.privacy.models import Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import CONVERSATION, EVENT, KEPT_AGENT, TURN, Scope
from multimind.privacy.topics import Topic
from multimind.versions.models import Entry, Revision
from multimind.versions.reverting import take_back
from multimind.versions.stores import VersionedStore

MESSAGE = "message"


@register
class ConversationStore(VersionedStore):
    models = (Conversation, Membership, GroupNotice, Message, Attachment, ToolCall, Summary, StoredFile)
    kinds = {
        CONVERSATION: _("Conversations"),
        TURN: _("Messages"),
        MESSAGE: _("Messages"),
        ATTACHMENT: _("Attachments"),
        TITLE: _("Conversation titles"),
        SUMMARY: _("Conversation summaries"),
    }
    searchable = (TURN, ATTACHMENT, TITLE, SUMMARY)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        user, messages = scope.user, _messages_to_erase(scope)
        leaving = _leaving(scope)
        left = Conversation.objects.filter(leaving)

        covers_erased = messages.filter(
            conversation=OuterRef("conversation"), position__lte=OuterRef("through__position")
        )
        picked = Q(pk__in=scope.picked(SUMMARY), conversation__memberships__user=user)
        near = Summary.objects.filter(
            Q(conversation__in=messages.values("conversation")) & Exists(covers_erased) | picked
        )
        yield ErasableRows(SUMMARY, Summary.objects.filter(pk__in=near.values("pk")), shown_by="text")

        titled = leaving | Q(title_source__in=scope.erased_turns) | Q(pk__in=scope.picked(TITLE))
        untitled = {"title": "", "title_author": None, "title_source": None}
        yield ErasableRows(TITLE, Conversation.objects.filter(titled, title_author=user), "title", blanked=untitled)

        attached = Q(message__in=messages) | Q(pk__in=scope.picked(ATTACHMENT), message__user=user)
        yield ErasableRows(ATTACHMENT, Attachment.objects.filter(attached), shown_by="name")
        yield ErasableRows("", ToolCall.objects.filter(message__in=messages))
        memberships = Membership.objects.filter(user=user, conversation__in=left)
        touched = {*memberships.values_list("conversation", flat=True), *_conversations_of(messages)}
        yield ErasableRows("", GroupNotice.objects.filter(user=user, conversation__in=left))
        yield ErasableRows(MESSAGE, messages, shown_by="content")
        yield ErasableRows(CONVERSATION, memberships)

        # A group stays for as long as it holds a member, or anyone's words.
        empty = Conversation.objects.filter(pk__in=touched, memberships=None).exclude(
            Exists(Message.objects.filter(conversation=OuterRef("pk")))
        )
        working = Block.objects.filter(conversation_id__in=left.values("pk")).values("id")
        yield ErasableRows(BLOCK_LINE, Entry.objects.filter(user=user, versioned__in=working), shown_by="text")
        yield ErasableRows("", Block.objects.filter(conversation_id__in=empty.values("pk")))
        yield ErasableRows("", GroupNotice.objects.filter(conversation__in=empty))
        yield ErasableRows("", empty)
        # The bytes that no attachment or document is left with. The library's store comes before this one.
        yield ErasableRows("", StoredFile.objects.filter(user=user, attachments=None, documents=None))

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level != Level.ACCOUNT:
            take_back(_undone_changes(scope))
        for group in _groups_left(scope):
            tell_of_leaving(group, scope.user, named=False)

        messages = _messages_to_erase(scope)
        # Where a person erases a conversation of their own whole, no tree is left to mend.
        whole = Q(group=False) & _leaving(scope)
        mended = Conversation.objects.filter(pk__in=_conversations_of(messages)).exclude(whole)
        mended_now = list(mended.order_by("pk").select_for_update(no_key=True))
        branches.splice_out(messages.filter(conversation__in=mended_now))
        counts = super().erase(scope)
        for conversation in Conversation.objects.filter(pk__in=[row.pk for row in mended_now]):
            # An older branch must not be left stored and out of sight.
            last = branches.leaf(conversation)
            memory_follow(scope.user, conversation, branches.make_current(conversation, last.pk if last else None))
        return counts

    def effects(self, scope: Scope) -> Iterator[Effect]:
        own = Conversation.objects.filter(group=True, memberships__user=scope.user).select_related("agent")
        left = set(_groups_left(scope))
        files = Attachment.objects.filter(pk__in=scope.picked(ATTACHMENT), message__user=scope.user)
        said_in = {
            *_conversations_of(_messages_to_erase(scope)),
            *files.values_list("message__conversation", flat=True),
        }
        deleted = set(agents_to_erase(scope))
        for group in own.order_by("created_at"):
            words = {"group": group.title or gettext("Untitled"), "agent": group.agent.name}
            if group in left:
                yield Effect(gettext("You leave the group “%(group)s”.") % words)
            if group.pk in said_in:
                yield Effect(gettext("In the group “%(group)s”, this disappears for everyone.") % words)
            if group.agent in deleted or (group in left and silences_agent(group, scope.user.pk)):
                yield Effect(gettext("%(agent)s stops answering in the group “%(group)s”.") % words)
        # A former member no longer knows a group's title.
        for group in (
            Conversation.objects.filter(group=True, pk__in=said_in).exclude(pk__in=own).select_related("agent")
        ):
            words = {"agent": group.agent.name}
            yield Effect(gettext("In a group with %(agent)s that you have left, this disappears for everyone.") % words)

    def origins(self, scope: Scope) -> Iterator[Origin]:
        own = Conversation.objects.filter(memberships__user=scope.user)
        yield from earliest(own.filter(Q(pk__in=scope.picked(TITLE)) | Q(summaries__in=scope.picked(SUMMARY))))
        attachments = Attachment.objects.filter(pk__in=scope.picked(ATTACHMENT), message__user=scope.user)
        yield from earliest(attachments, "message__source__agent_id")

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        return {"replies": _replies_that_recalled(scope), "providers": _providers_in_groups(scope)}

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from turn_matches(user, topic)
        attachments = Attachment.objects.filter(message__user=user)
        yield from topic.matches(ATTACHMENT, attachments, "name", "text", agent="message__source__agent_id")
        yield from topic.matches(TITLE, Conversation.objects.filter(title_author=user), "title")
        summaries = Summary.objects.filter(conversation__memberships__user=user)
        yield from topic.matches(SUMMARY, summaries, "text", agent="conversation__agent")

    def export(self, user: User) -> Iterator[ExportFile]:
        return exporting.files(user)


@register
class FolderStore(Store):
    models = (Folder,)
    kinds = {FOLDER: _("Folders")}
    searchable = (FOLDER,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        own = folders_of(scope.user)
        going = own if scope.level == Level.ACCOUNT else own.filter(pk__in=scope.picked(FOLDER))
        yield ErasableRows(FOLDER, going, shown_by="name")

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        return topic.matches(FOLDER, folders_of(user), "name", agent=None)

    def export(self, user: User) -> Iterator[ExportFile]:
        yield json_lines("folders.jsonl", folders_of(user).values("id", "name", "created_at"))


def _leaving(scope: Scope) -> Q:
    """Matches the conversations that the person is taken out of."""
    return scope.everything() | Q(pk__in=scope.picked(CONVERSATION))


def _groups_left(scope: Scope) -> QuerySet[Conversation]:
    return Conversation.objects.filter(_leaving(scope), group=True, memberships__user=scope.user).select_related(
        "agent"
    )


def _undone_changes(scope: Scope) -> QuerySet[Revision]:
    """What the agent changed during the forgotten turns, less what it keeps of itself."""
    changes = Revision.objects.filter(source_id__in=scope.forgotten_turns.values("pk"))
    kept = scope.picked(KEPT_AGENT)
    personas = Block.objects.filter(name=Block.Name.PERSONA, agent__in=kept)
    files = AgentFile.objects.all() if scope.level == Level.MEMORY else AgentFile.objects.filter(agent__in=kept)
    return changes.exclude(versioned__in=personas.values("id")).exclude(versioned__in=files.values("id"))


def _messages_to_erase(scope: Scope) -> QuerySet[Message]:
    return Message.objects.filter(source__in=scope.erased_turns)


def _replies_that_recalled(scope: Scope) -> list[str]:
    """The replies that stay, and that had recalled what goes. They may repeat it in their own words."""
    if scope.level == Level.ACCOUNT:
        return []
    gone = [*scope.picked(TURN), *scope.picked(EVENT)]
    recalled = Q(recalled__len__gt=0) if scope.level == Level.MEMORY else Q(recalled__overlap=gone)
    if fact_ids := [str(id) for id in meant_facts(scope).values_list("pk", flat=True)]:
        recalled |= Q(told__has_any_keys=fact_ids)
    told = Func("sent", Value("$.parts[*].facts[*]"), function="jsonb_path_query_array", output_field=JSONField())
    return scope.staying_replies(Message.objects.alias(told=told).filter(recalled))


def _providers_in_groups(scope: Scope) -> list[str]:
    """Those that have answered in a group since the person wrote there. Other members' calls carry their words too."""
    attached = Attachment.objects.filter(pk__in=scope.picked(ATTACHMENT)).values("message")
    going = Q(source__in=scope.erased_turns) | Q(pk__in=attached)
    said = Message.objects.filter(going, user=scope.user, conversation__group=True)
    earlier = said.filter(conversation=OuterRef("conversation"), created_at__lte=OuterRef("created_at"))
    later = Message.objects.filter(Exists(earlier), conversation__in=_conversations_of(said))
    replies = later.filter(sent__has_key="provider")
    running_or_summarised = providers_told(Q(user__in=later.values("user"), turns__overlap=later.values("source")))
    return sorted({*replies.order_by().values_list("sent__provider", flat=True).distinct(), *running_or_summarised})


def _conversations_of(messages: QuerySet[Message]) -> list[UUID]:
    return list(messages.values_list("conversation", flat=True).distinct())
