"""Ways to spoil a good file."""

import copy

from hypothesis import strategies as st

from tests.chat.imports import samples

DOCUMENTS = [
    samples.CHATGPT,
    samples.CLAUDE,
    samples.CLAUDE_PROJECTS,
    samples.CLAUDE_MEMORIES,
    samples.OPEN_WEBUI,
    samples.CARD,
    samples.TAVERN_CHAT,
    samples.PERSONAS,
    samples.LETTA,
    samples.OPENCLAW_SESSION,
    samples.CODECODER_SESSION,
    {"Ada": {"name": "Jo", "age": 30}},
]

MISSING = object()
ODD_VALUES = [
    MISSING,
    None,
    True,
    0,
    -1,
    1e300,
    float("nan"),
    10**400,
    "",
    "\0\ud800",
    "x" * 300,
    "9999-12-31T23:59-12:00",
]
ODD_VALUES += [[], {}, [None], [[]], ["x"], [{}], {"x": None}, {"x": {"y": []}}]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@st.composite
def reshaped(draw, documents):
    document = copy.deepcopy(draw(st.sampled_from(documents)))
    for _ in range(draw(st.integers(1, 4))):
        if found := list(places(document)):
            parent, key = found[draw(st.integers(0, len(found) - 1))]
            odd = draw(st.sampled_from(ODD_VALUES))
            if odd is MISSING:
                del parent[key]
            else:
                parent[key] = copy.deepcopy(odd)
    return document


@st.composite
def damaged(draw, files):
    data = bytearray(samples.as_bytes(draw(st.sampled_from(files))))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        new = draw(st.binary(max_size=4))
        data[start : start + draw(st.sampled_from([len(new), len(new), 0, 9999]))] = new
    return bytes(data)
