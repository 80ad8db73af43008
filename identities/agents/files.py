"""Reading and changing an agent's files."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils.translation import gettext as _

from identities import labels, seeds
from identities.agents import lorebooks, manifests, paths
from identities.models import Agent, AgentFile
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.versions.models import Author, Revision
from multimind.versions.reading import history, load, revision_at
from multimind.versions.writing import Value, Writer, copies, lines, lock, revise, writing_as

MAX_FILES = 500
MAX_CHARACTERS = 100_000
MAX_LINES = 5_000

# The files that each kind of new thing starts with, and their templates.
KINDS = {
    "skill": {"skills/{}.md": "skill.md"},
    "draft": {"prompts/{}.md": "skill.md"},
    "capability": {"capabilities/{}/manifest.yaml": "manifest.yaml", "capabilities/{}/main.py": "main.py.txt"},
}
ALL_KINDS = (*paths.TOP_LEVEL, *KINDS)


def files_of(agent: Agent) -> list[AgentFile]:
    """The agent's files with their `current` revisions, in the order of the prompt."""
    return load(sorted(agent.files.filter(deleted=False), key=lambda file: paths.order(file.path)))


def file_at(agent: Agent, path: str, *, or_deleted: bool = False) -> AgentFile:
    for file in load(agent.files.filter(path=paths.checked(path))):
        if or_deleted or not file.deleted:
            return file
    raise Http404(_("There is no such file."))


def file_history(user: User, agent: Agent, path: str) -> list[Revision]:
    """A file's versions, for its owner alone: publishing shares files as they are, and not what they once held."""
    require_owner(user, agent)
    return history(file_at(agent, path, or_deleted=True))


def deleted_files(user: User, agent: Agent) -> list[AgentFile]:
    require_owner(user, agent)
    return sorted(agent.files.filter(deleted=True), key=lambda file: paths.order(file.path))


def require_owner(user: User, agent: Agent) -> None:
    if agent.owner_id != user.pk:
        raise PermissionDenied(_("Only the agent's owner can change it."))


def file_write(*, by: Writer, agent: Agent, path: str, content: str, version: int | None = None) -> AgentFile:
    """Writes one of an agent's files.

    `version` is the one that the person was looking at. Imported capabilities are stored as they are, and off.
    """
    return file_write_lines(by=by, agent=agent, path=path, values=lines(content), version=version)


def file_write_lines(
    *, by: Writer, agent: Agent, path: str, values: Sequence[Value], version: int | None = None
) -> AgentFile:
    with _editing(by, agent):
        path = paths.checked(path)
        content = "\n".join(value.text for value in values)
        _check_size(agent, path, content)
        imported_code = by.author == Author.IMPORT and path.startswith("capabilities/")
        if manifests.is_manifest(path) and not imported_code:
            manifests.parse(content)
        if path.startswith(paths.LORE):
            books = load(agent.files.filter(path__startswith=paths.LORE, deleted=False))
            texts = {book.path: book.current.text for book in books}
            lorebooks.check_room(content, texts.pop(path, ""), texts.values())

        file, _created = AgentFile.objects.get_or_create(agent=agent, path=path)
        if version and (file.deleted or not file.version):
            raise Conflict(_("This file was deleted in the meantime. Save it with version 0 to bring it back."))
        lock(file, expected_version=None if file.deleted else version)
        revise(file, values, by=by)
        file.deleted, file.enabled = False, not imported_code and (file.enabled or by.author == Author.USER)
        file.save(update_fields=["deleted", "enabled"])
        if path == paths.IDENTITY:
            _end_onboarding(agent, content)
    return file


def file_start(*, user: User, agent: Agent, kind: str, name: str = "") -> AgentFile:
    """Makes a top-level file, or a named `skill`, `draft` or `capability`, from its template. Returns the first."""
    if kind not in paths.TOP_LEVEL and kind not in KINDS:
        raise ValidationError({"kind": _("The kind must be one of: %(kinds)s.") % {"kinds": ", ".join(ALL_KINDS)}})
    if kind in KINDS and not paths.is_name(name.strip()):
        raise ValidationError({"name": _("Use letters, digits, spaces and hyphens for the name.")})
    templates = {path.format(name.strip()): seed for path, seed in KINDS.get(kind, {kind: kind}).items()}
    with _editing(Writer(user), agent):
        if taken := agent.files.filter(path__in=templates, deleted=False).first():
            raise Conflict(_("There is already a file called %(path)s.") % {"path": taken.path})
        made = [
            file_write(by=Writer(user), agent=agent, path=path, content=seeds.template(seed))
            for path, seed in templates.items()
        ]
    return made[0]


def file_delete(*, user: User, agent: Agent, path: str) -> None:
    with _editing(Writer(user), agent):
        agent.files.filter(pk=file_at(agent, path).pk).update(deleted=True)


def file_restore(*, user: User, agent: Agent, path: str, number: int) -> AgentFile:
    with _editing(Writer(user), agent):
        before = file_at(agent, path, or_deleted=True)
        file = file_write(by=Writer(user), agent=agent, path=path, content=revision_at(before, number or -1).text)
        # Restoring imported code is not reading it.
        file.enabled = before.enabled
        file.save(update_fields=["enabled"])
    return file


def skill_replaced_by(agent: Agent, name: str) -> AgentFile | None:
    """The skill that promoting this draft would replace."""
    return next(iter(load(agent.files.filter(path=f"skills/{name}.md", deleted=False))), None)


def draft_promote(*, by: Writer, agent: Agent, name: str, replace: bool = True) -> AgentFile:
    """Moves `prompts/NAME.md` to `skills/`, where it is always sent. It may `replace` a skill of that name."""
    with _editing(by, agent):
        draft = file_at(agent, f"prompts/{name}.md")
        if not replace and (taken := skill_replaced_by(agent, name)):
            raise Conflict(_("There is already a file called %(path)s.") % {"path": taken.path})
        values = copies(draft.current.entries)
        # The lines keep their own sources: the turn that asked for the move did not write them.
        skill = file_write_lines(by=Writer(by.user), agent=agent, path=f"skills/{name}.md", values=values)
        file_delete(user=by.user, agent=agent, path=draft.path)
    return skill


def _editing(by: Writer, agent: Agent) -> AbstractContextManager[None]:
    require_owner(by.user, agent)
    return writing_as(by)


def _check_size(agent: Agent, path: str, content: str) -> None:
    most = lorebooks.MAX_CHARACTERS if path.startswith(paths.LORE) else MAX_CHARACTERS
    if len(content) > most or content.count("\n") > MAX_LINES:
        message = _("A file holds at most %(characters)d characters and %(lines)d lines.")
        raise ValidationError({"content": message % {"characters": most, "lines": MAX_LINES}})
    if agent.files.filter(deleted=False).exclude(path=path).count() >= MAX_FILES:
        raise ValidationError(_("An agent has at most %(limit)d files.") % {"limit": MAX_FILES})


def _end_onboarding(agent: Agent, identity: str) -> None:
    """Gives the agent the name in `IDENTITY.md` and deletes `BOOTSTRAP.md`, once there is such a name."""
    values = labels.labelled_values(identity)
    name = next((values[label] for label in ("name", "名称", "名字", "姓名") if label in values), "")
    if name and agent.files.filter(path=paths.BOOTSTRAP, deleted=False).update(deleted=True):
        agent.name = name.split("\n")[0][:100]
        agent.emoji = (values.get("emoji") or values.get("表情符号") or agent.emoji).split(" ")[0][:16]
        agent.save(update_fields=["name", "emoji"])
