"""An agent as a folder: OpenClaw, HelloClaw, CodeCoder, and `NAME/` with `NAME.txt`."""

import re
from collections.abc import Iterator
from itertools import chain

from django.utils.translation import gettext as _

from chat.imports import jsonfiles
from chat.imports.files import File, UploadFolder
from chat.imports.readers import skills, transcripts
from chat.imports.readers.markdown import passages
from chat.imports.readers.values import embedded_bytes, mapping, text
from chat.imports.records import (
    AgentRecord,
    BlockRecord,
    FileRecord,
    Note,
    NotesRecord,
    ProfileRecord,
    Record,
    Skipped,
    SkipReason,
    Unreadable,
)
from identities.agents import paths
from identities.labels import items, labelled_values, split_front_matter
from identities.profiles import user_md

# Two files of our own, for what a workspace has no place for.
DETAILS = "multimind-agent.json"
PERSONA = "PERSONA.md"

_TELLTALES = {
    name.lower() for name in (*paths.TOP_LEVEL, DETAILS, "USER.md", "MEMORY.md", "identity.json", "chat.json")
}
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_SETTINGS = (".json", ".json5", ".toml", ".yaml", ".yml", ".env")
_TEMPLATE_HEADINGS = re.compile(r"使用规则|记录什么|(?:usage )?rules$|how to use|what (?:to|goes)", re.IGNORECASE)
_TEMPLATE_PROSE = re.compile(
    r"(?:_[^_]*_|\*[^*]*\*|<!--.*-->|随着时间推移，查看.*|Over time, review your daily.*)", re.DOTALL
)
_GENERIC_TITLE = re.compile(r"AGENTS?(?:\.md)?\b", re.IGNORECASE)


def claims(folder: UploadFolder) -> bool:
    return bool(folder.files.keys() & {*_TELLTALES, f"{folder.name.lower()}.txt"})


def read(folder: UploadFolder, sessions: list[File]) -> Iterator[Record]:
    """Reads a workspace. `sessions` are transcripts that lie outside the folder."""
    texts = {path: file.text() for path in paths.TOP_LEVEL if (file := folder.take(path))}
    if instructions := folder.take(f"{folder.name}.txt") or _only(folder, ".txt", unless=bool(texts)):
        texts["AGENTS.md"] = "\n\n".join(filter(None, [texts.get("AGENTS.md"), instructions.text()]))
    is_ours = DETAILS in folder.files
    agent = _agent(folder, texts, instructions)
    yield agent
    # A `BOOTSTRAP.md` that follows a filled `IDENTITY.md` would start the onboarding again.
    in_order = sorted(texts, key=lambda path: path == paths.IDENTITY)
    yield from (FileRecord(agent, path, texts[path]) for path in in_order)
    if file := folder.take(PERSONA):
        yield BlockRecord(agent, "persona", file.text())
    if file := folder.take("USER.md"):
        yield ProfileRecord(agent, user_md.parse(file.text()))
    if file := folder.take("identity.json"):
        yield ProfileRecord(agent, mapping(next(jsonfiles.items(file), None)))
    if file := folder.take("chat.json"):
        yield from transcripts.read(jsonfiles.items(file), file, agent)
    yield from _memory(folder, agent)
    yield from _skills(folder.take_folder("skills"), agent, is_ours)
    for name in ("greetings", "prompts", "lore", "capabilities"):
        yield from (skills.text_file(agent, f"{name}/{path}", file) for path, file in folder.take_folder(name).walk())
    for file in chain(sessions, (file for _path, file in folder.take_folder("sessions").walk())):
        yield from _session(file, agent)
    yield from (Skipped(_why_left(path, file), file.path) for path, file in folder.walk())


def _only(folder: UploadFolder, suffix: str, *, unless: bool) -> File | None:
    """The one workspace in the upload. The folder may have been renamed, or its files zipped without it."""
    names = [name for name, file in folder.files.items() if file.suffix == suffix]
    return folder.files.pop(names[0]) if len(names) == 1 and not unless else None


def _agent(folder: UploadFolder, texts: dict[str, str], instructions: File | None) -> AgentRecord:
    labels = labelled_values(texts.get(paths.IDENTITY, ""))
    details = mapping(next(jsonfiles.items(file), None)) if (file := folder.take(DETAILS)) else {}

    def labelled(*names: str) -> str:
        return next((labels[name].partition("\n")[0] for name in names if name in labels), "")

    name = text(details.get("name")) or labelled("name", "名称", "名字", "姓名")
    name = name or (instructions.stem if instructions else _codecoder_name(texts))
    nature = " · ".join(filter(None, [labelled("creature", "物种"), labelled("vibe", "风格")]))
    return AgentRecord(
        name or folder.name or _("Imported"),
        "key" if name or (texts and folder.name) else "choice",
        description=text(details.get("description")) or nature,
        emoji=text(details.get("emoji")) or labelled("emoji", "表情符号", "表情").partition(" ")[0],
        greeting=text(details.get("greeting")),
        avatar=_avatar(folder, labelled("avatar", "头像").strip("`"), name),
    )


def _codecoder_name(texts: dict[str, str]) -> str:
    title = re.match(r"\s*# +(.+)", split_front_matter(texts.get(paths.AGENTS, ""))[1])
    if not title or texts.keys() & {paths.IDENTITY, paths.SOUL} or _GENERIC_TITLE.match(title[1]):
        return ""
    return title[1].strip()


def _avatar(folder: UploadFolder, place: str, name: str) -> bytes:
    if picture := embedded_bytes(place):
        return picture
    named = (f"{stem}{suffix}" for stem in (name, folder.name, "avatar") for suffix in _PICTURES)
    file = next(filter(None, map(folder.take, [place.removeprefix("./"), *named])), None)
    return file.read() if file else b""


def _memory(folder: UploadFolder, agent: AgentRecord) -> Iterator[Record]:
    notes = []
    if file := folder.take("MEMORY.md"):
        for heading, passage in passages(file.text()):
            if not _TEMPLATE_HEADINGS.match(heading) and not _TEMPLATE_PROSE.fullmatch(passage):
                notes.append(_note(passage))
    for path, file in folder.take_folder("memory").walk():
        try:
            notes.append(Note(split_front_matter(file.text())[1], re.sub(r"(?i)\.(md|txt)$", "", path)))
        except Unreadable:
            yield Skipped(SkipReason.UNUSED, file.path)
    yield NotesRecord(agent, notes)


def _note(passage: str) -> Note:
    """A passage as a note. A bold label is its key."""
    (label, value), *rest = items(passage)
    return Note(value, label) if label and passage.startswith("**") and not rest else Note(passage)


def _skills(folder: UploadFolder, agent: AgentRecord, is_ours: bool) -> Iterator[Record]:
    """The skills of a workspace. In one that was downloaded here, a single file is a skill that is always sent."""
    for file in folder.files.values():
        if file.suffix == ".md":
            name = skills.slug(file.stem)
            yield skills.text_file(agent, f"skills/{name}.md" if is_ours else skills.path_of(name), file)
        else:
            yield Skipped(SkipReason.UNUSED, file.path)
    for inner in folder.folders.values():
        if skills.claims(inner):
            yield from skills.read(inner, agent)
        elif f"{inner.name.lower()}.md" in folder.files:
            yield from skills.references(inner, agent, skills.slug(inner.name))
        else:
            yield from _skills(inner, agent, is_ours)


def _session(file: File, agent: AgentRecord) -> list[Record]:
    try:
        items = list(jsonfiles.items(file)) if jsonfiles.looks_like_json(file) else []
    except Unreadable as error:
        return [Skipped(SkipReason.BROKEN, error.messages[0])]
    if not any(map(transcripts.claims, items)):
        return [Skipped(SkipReason.UNUSED, file.path)]
    return list(transcripts.read(items, file, agent))


def _why_left(path: str, file: File) -> SkipReason:
    if path.lower().startswith("users/"):
        return SkipReason.OTHER_PEOPLE
    return SkipReason.SETTINGS if file.name.lower() == "tools.md" or file.suffix in _SETTINGS else SkipReason.UNUSED
