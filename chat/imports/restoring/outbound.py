"""Who was told, and the words that the person hides from them."""

from chat.imports.models import Addition
from chat.imports.readers.values import array, moment, text
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally
from multimind.outbound.models import KEY_READS, Disclosure, HiddenWord
from multimind.outbound.standins.words import HIDDEN_WORD, rows_for, word_set


def disclosure_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores a line of "Who was told": whoever was sent something still has it after a move."""
    user, fields = tally.run.user, row.fields
    if tally.find(Disclosure.objects.filter(user=user), fields.get("id")):
        raise LeftOut(SkipReason.ALREADY, text(fields.get("name")))
    if fields.get("kind") not in Disclosure.Kind.values or not (at := moment(fields.get("created_at"))):
        raise LeftOut(SkipReason.BROKEN)
    Disclosure.objects.create(
        id=tally.new_id(fields["id"]),
        user=user,
        agent_id=tally.agent_of(fields.get("agent_id")).pk,
        kind=fields["kind"],
        name=text(fields.get("name"))[:100],
        turns=list(tally.sources_found(array(fields.get("turns"))).values()),
        purpose=fields["read"] if fields.get("read") in KEY_READS else "",
        created_at=at,
    )


def hidden_word_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores what the person chose for a word, unless they have chosen here. Turns teach their names again."""
    user, word, hidden = tally.run.user, text(row.fields.get("text")), row.fields.get("hidden") is not False
    turn = row.fields.get("source_id")
    source_id = tally.source_found(turn)
    is_choice = not turn or (source_id and not hidden)
    if is_choice and not rows_for(user, word).exclude(source__isnull=False, hidden=True).exists():
        tally.check_not_erased(row.fields.get("id"), HIDDEN_WORD)
        id = tally.id_for(HiddenWord, row.fields.get("id"))
        chosen = word_set(user=user, text=word, hidden=hidden, source_id=source_id, id=id)
        tally.add(Addition.Kind.WORD, chosen.pk, None)
