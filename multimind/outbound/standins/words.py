"""The words known to say who a person is: those that they list, their profiles' names, and names from their turns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db.models import Case, QuerySet, TextChoices, TextField, Value, When
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.outbound.models import HiddenWord
from multimind.outbound.standins import chinese, english
from multimind.outbound.standins.places import names_in
from multimind.outbound.standins.rules import any_of
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import Scope
from multimind.text import one_line
from multimind.versions.models import Entry

HIDDEN_WORD = "hidden_word"  # its kind, in an erasure
MAX_LISTED = 500
MAX_LEARNT_AT_ONCE = 100  # a pasted register is hidden as it goes, and needs no remembering

_OWN_NAME = "((first|last|full|given|family|middle|preferred|real|nick|sur)[ _]?)?name|address_as|姓名|名字|昵称|称呼"
_NAME_FIELD = f"^({_OWN_NAME}|{any_of(english.RELATIONS | chinese.RELATIONS)}s?('?s?[ _]names?|的?名字)?)$"


class Origin(TextChoices):
    LISTED = "listed", _("Added by you")
    PROFILE = "profile", _("From your profiles and notes")
    LEARNT = "learnt", _("Learnt from your messages")
    UNHIDDEN = "unhidden", _("Sent as written")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    origin: str

    @property
    def hidden(self) -> bool:
        return self.origin != Origin.UNHIDDEN


_ORIGIN = Case(
    When(hidden=False, then=Value(Origin.UNHIDDEN)),
    When(source=None, then=Value(Origin.LISTED)),
    default=Value(Origin.LEARNT),
    output_field=TextField(),
)
_WORDS = HiddenWord.objects.values_list("text", _ORIGIN)
_NAME_FIELDS = Entry.objects.filter(name__gt="", name__iregex=_NAME_FIELD).values_list("text", "name")


def words_of(user: User) -> list[Word]:
    """Each word once, in one statement. What the person chose for a word wins over a guess."""
    found = []
    for text, label in _WORDS.filter(user=user).union(_NAME_FIELDS.filter(user=user)):
        found += (
            [Word(text, label)] if label in Origin.values else [Word(n, Origin.PROFILE) for n in _names(label, text)]
        )
    weakest_first: list[str] = [Origin.LEARNT, Origin.PROFILE, Origin.LISTED, Origin.UNHIDDEN]
    found.sort(key=lambda word: (weakest_first.index(word.origin), word.text))
    return list({word.text.casefold(): word for word in found}.values())


def _names(field: str, value: str) -> Iterator[str]:
    """The names that a field starts with. One of the person's own may be typed in lower case, or in any script."""
    is_own = bool(re.fullmatch(_OWN_NAME, field, re.IGNORECASE))
    for piece in re.split(r"[,;/()，、；（）和]| and ", value[:200]):
        piece = piece.strip()
        if name := chinese.name_at(piece, is_certain=is_own):
            yield from chinese.parts_of(name)
        elif is_own and len(piece.split()) < 6 and piece not in chinese.RELATIONS:
            yield from english.parts_of(piece.title() if piece.islower() else piece)
        elif found := re.match(english.NAME, piece):
            yield from english.parts_of(found[0])


def learnable(text: str, agent_name: str) -> list[str]:
    """The names to remember with a turn, so that they are hidden where they next stand alone."""
    return sorted(name for name in names_in(text) if name not in agent_name and len(name) <= HiddenWord.LONGEST)[
        :MAX_LEARNT_AT_ONCE
    ]


def rows_for(user: User, text: str) -> QuerySet[HiddenWord]:
    return HiddenWord.objects.filter(user=user, text__iexact=text)


def word_set(
    *, user: User, text: str, hidden: bool = True, source_id: UUID | None = None, id: UUID | None = None
) -> HiddenWord:
    """Hides a word from providers, or lets it go as written. Given a turn, that leave lasts as long as the turn."""
    text = one_line(text)
    if not (1 < len(text) <= HiddenWord.LONGEST and any(map(str.isalnum, text))):
        message = _("Give a word or phrase of 2 to %(limit)d characters.")
        raise ValidationError({"text": message % {"limit": HiddenWord.LONGEST}})
    with writing(user.pk):
        rows = rows_for(user, text)
        rows.update(hidden=hidden)
        if row := (rows.filter(source=None) if hidden else rows).first():
            return row
        if HiddenWord.objects.filter(user=user, source=None).count() >= MAX_LISTED:
            raise ValidationError({"text": _("You can list at most %(limit)d words.") % {"limit": MAX_LISTED}})
        source_id = None if hidden else source_id
        return HiddenWord.objects.create(id=id or uuid4(), user=user, text=text, hidden=hidden, source_id=source_id)


def word_erase(*, user: User, text: str) -> None:
    if ids := list(rows_for(user, text).values_list("pk", flat=True)):
        erase(Scope(user, items={HIDDEN_WORD: ids}))
