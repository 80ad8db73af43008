import pytest
from django.core.files.base import ContentFile

from chat.conversations import branches
from chat.conversations.attachments import attachment_from, attachments_save
from chat.conversations.services import conversation_create
from chat.imports.services import import_start, import_undo
from chat.models import Message, Summary, ToolCall
from identities.agents.avatars import avatar_set
from identities.agents.files import file_write
from identities.agents.services import agent_create
from identities.profiles.services import profile_save
from memory.blocks import block_append
from memory.models import Evidence, Insight
from memory.notes import notes_write
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import EVENT, Scope
from multimind.versions.models import Author
from multimind.versions.writing import Writer
from tests.chat.imports.exports import talk
from tests.chat.imports.samples import as_bytes, png
from tests.jobs import run_jobs


@pytest.fixture(autouse=True)
def no_vectors(monkeypatch):
    monkeypatch.setattr("memory.events.embedding.EventBacklog.embed_next", lambda backlog, embedder: False)


@pytest.fixture
def upload(ann):
    """Imports a file to its end."""

    def run(content, name="upload.json", user=ann, **options):
        started = import_start(user=user, file=ContentFile(as_bytes(content), name), **options)
        run_jobs()
        started.refresh_from_db()
        return started

    return run


@pytest.fixture
def undo():
    def run(imported):
        import_undo(user=imported.user, run=imported)
        run_jobs()
        imported.refresh_from_db()

    return run


@pytest.fixture
def pip(ann):
    """An agent with a little of everything."""
    agent = agent_create(user=ann, name="Pip", prompt="Be kind.", published=True)
    avatar_set(user=ann, agent=agent, picture=png())
    profile_save(by=Writer(ann), agent=None, fields={"city": "Leith"})
    for name in ("Robin", "Wren"):
        profile_save(by=Writer(ann), agent=agent, fields={"name": name}, important=["name"])
    file_write(by=Writer(ann), agent=agent, path="capabilities/sum/main.py", content="1 + 1")

    conversation = conversation_create(user=ann, agent=agent, title="Dogs")
    dog, noted, _old, _reply = talk(ann, conversation, "My dog is Rex.", "Noted.", "First try", "Hm.")
    branches.cut_after(conversation, noted)
    forgotten, _reply = talk(ann, conversation, "Off the record", "Yes.")
    attachments_save(dog, [attachment_from("vet.txt", b"Rex is well.")])

    by_agent = Writer(ann, Author.AGENT, dog.source_id)
    block_append(by=by_agent, agent=agent, name="human", content="Has a dog.")
    block_append(by=by_agent, agent=agent, name="working_context", content="Dogs.", conversation_id=conversation.pk)
    kept = notes_write(by=by_agent, agent=agent, notes={"dog": "Rex"})
    ToolCall.objects.create(message=noted, tool="memory_write", status="done", revision_id=kept.pk)
    ToolCall.objects.create(message=noted, tool="search_memory", status="done", arguments={"query": "dog"})
    Summary.objects.create(conversation=conversation, through=noted, text="They have a dog.")
    Message.objects.filter(content="Yes.").update(recalled=[dog.source_id], caveats=["length"])
    Message.objects.filter(pk=dog.pk).update(versions=[2, 1])
    insight = Insight.objects.create(user=ann, agent=agent, text="Fond of animals.", confidence="high")
    Evidence.objects.create(insight=insight, source_id=dog.source_id, cited=True)
    erase(Scope(ann, items={EVENT: [forgotten.source_id]}))
    run_jobs()
    return agent
