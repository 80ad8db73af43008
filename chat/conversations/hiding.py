"""A conversation's part in stand-ins: the names that its messages teach, and what a group hides for its members."""

from collections.abc import Iterable

from django.db.models import Q

from chat.conversations.loans import facts_lent_to
from chat.models import ChatRole, Conversation, Message
from multimind.accounts.models import User
from multimind.outbound.models import HiddenWord
from multimind.outbound.standins.words import learnable, words_of


def learn_from(conversation: Conversation, messages: Iterable[Message]) -> None:
    """Names are learnt with stand-ins off too, so that switching them on hides what was said before."""
    learnt = (
        HiddenWord(user_id=message.user_id, source_id=message.source_id, text=name, created_at=message.created_at)
        for message in messages
        if message.role == ChatRole.USER
        for name in learnable(message.content, conversation.agent.name)
    )
    HiddenWord.objects.bulk_create(learnt, batch_size=1000)


def hidden_for_members(conversation: Conversation, speaker: User) -> list[str]:
    """The usernames of those who have stand-ins on, and their hidden words that they have written or lent here.

    Their other words are left out: the speaker sees what was hidden, and could find those out by trying.
    """
    opted_out = conversation.agent.agent_settings.filter(stand_ins=False).values("user")
    lent = facts_lent_to(conversation.pk).order_by()
    heard = Q(pk__in=conversation.messages.values("user")) | Q(pk__in=lent.values("user"))
    members = User.objects.filter(heard, stand_ins=True).exclude(pk__in=opted_out)
    hidden = []
    for member in members:
        hidden.append(member.username)
        if member != speaker and (words := [word.text for word in words_of(member) if word.hidden]):
            written = conversation.messages.filter(user=member).values_list("content", flat=True)
            said = "\n".join([*written, *lent.filter(user=member).values_list("text", flat=True)]).casefold()
            hidden += [word for word in words if word.casefold() in said]
    return hidden


def values_hidden(question: Message, places: Iterable[list[int]] | None) -> list[str]:
    """What got a stand-in in a message, from the places that its reply recorded."""
    return [question.content[start:end] for start, end in places or ()]
