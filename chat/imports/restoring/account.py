"""The account's settings, agents and hidden words, and who was told.

No setting that erases or shares is ever switched on by a file.
"""

from django.core.exceptions import ValidationError
from django.db.models import Field

from chat.imports.agents import agent_add
from chat.imports.models import Addition
from chat.imports.readers.values import array, mapping, moment, text
from chat.imports.records import AgentRecord, ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally
from identities.agents.choices import agent_settings_update
from identities.agents.services import AGENT
from identities.models import Agent
from identities.stores.names import AGENT_FIELDS
from multimind.accounts.keys import key_revoke
from multimind.accounts.models import ApiKey, User
from multimind.accounts.people import preferences_update
from multimind.outbound.models import KEY_READS, Disclosure, HiddenWord
from multimind.outbound.standins.words import HIDDEN_WORD, rows_for, word_set

_ONLY_SUGGESTED = ("keep_days", "stand_ins")

# Heartbeats stay off, and the agent private, until the person says otherwise here.
_CHOICES = ("memory_enabled", "learns_profile", "local_only")


def settings_restore(tally: ExportTally, row: ExportRow) -> None:
    """Fills in the settings that are still at their defaults. In the account that made the export, those are chosen.

    Each is offered once, so that one which the person has set back stays so when they import again.
    """
    user, account = User.objects.get(pk=tally.run.user_id), text(row.fields.get("id"))
    if account == str(user.pk):
        return
    for field in User._meta.fields:
        if (name := field.name) not in User.PREFERENCES:
            continue
        value, key = _chosen(field, row.fields.get(name)), tally.key("setting", account, name)
        if value is None or Addition.objects.filter(key=key).exists():
            continue
        is_default = getattr(user, name) == field.get_default()
        if name in _ONLY_SUGGESTED:
            tally.suggestions |= {name: value} if is_default else {}
            continue
        tally.add(Addition.Kind.SETTING, user.pk, None, key=key)
        if is_default:
            preferences_update(user=user, **{name: value})
            tally.settings[name] = value
            tally.created["settings"] += 1


def _chosen(field: Field, given: object) -> object:
    """The value that an export gives a setting, or None if that is the default or is not valid."""
    if not isinstance(given, str | int):
        return None
    try:
        value = field.clean(given if isinstance(given, bool) else text(str(given)), None)
    except (ValidationError, TypeError):
        return None
    return None if value == field.get_default() else value


def agent_restore(tally: ExportTally, row: ExportRow) -> None:
    """Makes the agent, unless it is here.

    Someone else's agent comes back as a private one of the same name, to hold what the person had with it.
    """
    details = {name: text(row.fields.get(name)) for name in ("name", "description", "emoji", "greeting")}
    details |= {name: "" for kind, name in AGENT_FIELDS.items() if tally.was_erased(row.fields.get("id"), kind)}
    given = mapping(row.fields.get("choices"))
    if agent := tally.find_agent(row.fields.get("id")):
        if given.get("local_only") is True:  # what follows was stored under it
            agent_settings_update(user=tally.user, agent=agent, local_only=True)
        tally.skip(SkipReason.ALREADY, details["name"])
        return
    tally.check_not_erased(row.fields["id"], AGENT)
    record = AgentRecord(found_by="key", avatar=row.data, **details)
    agent = agent_add(tally, record, tally.new_id(row.fields["id"]), tally.id_for(Agent, row.fields["id"]))
    for key in ApiKey.objects.filter(agent_id=agent.pk):  # of an erased agent, whose id this one has again
        key_revoke(user=key.user, key=key)
    choices = {name: given[name] for name in _CHOICES if isinstance(given.get(name), bool)}
    agent_settings_update(user=tally.user, agent=agent, **choices)
    left_off = {"published": row.fields.get("published"), "heartbeat_enabled": given.get("heartbeat_enabled")}
    tally.suggestions |= {name: True for name, value in left_off.items() if value is True}
    tally.suggestions |= {"stand_ins": False} if given.get("stand_ins") is False else {}


def disclosure_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores a line of "Who was told": whoever was sent something still has it after a move."""
    user, fields = tally.user, row.fields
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
    user, word, hidden = tally.user, text(row.fields.get("text")), row.fields.get("hidden") is not False
    turn = row.fields.get("source_id")
    source_id = tally.source_found(turn)
    is_choice = not turn or (source_id and not hidden)
    if is_choice and not rows_for(user, word).exclude(source__isnull=False, hidden=True).exists():
        tally.check_not_erased(row.fields.get("id"), HIDDEN_WORD)
        id = tally.id_for(HiddenWord, row.fields.get("id"))
        chosen = word_set(user=user, text=word, hidden=hidden, source_id=source_id, id=id)
        tally.add(Addition.Kind.WORD, chosen.pk, None)
