from hypothesis import given, settings
from hypothesis import strategies as st

from chat.rendering import markdown
from chat.views.stream import Rendering

PIECES = [
    "A **plain** paragraph.",
    "一段中文。",
    "# Heading",
    "1. One\n\n2. Two\n\n   More of two\n\n10. Ten",
    "- a\n- b",
    "```python\nx = 1\n\nprint(x)\n\nprint(x)\n```",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "> Quoted\n>\n> twice",
    "$$\nx^2\n$$",
    "    indented\n\n    code",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6), st.integers(1, 15))
def test_the_updates_add_up_to_the_whole_texts_rendering(pieces, stride):
    text, rendering, page = "\n\n".join(pieces), Rendering(), ""
    for end in range(stride, len(text) + stride, stride):
        shown = rendering.blocks
        news = rendering.update(text[:end])
        page = "".join(shown[: news["keep"]]) + news["html"]
    assert page == "".join(markdown.blocks(text))


def test_text_that_is_taken_back_leaves_the_page():
    rendering = Rendering()
    rendering.update("Thinking.\n\nMore thinking.")
    assert rendering.is_behind("Yes.")
    assert rendering.update("Yes.") == {"keep": 0, "html": "".join(markdown.blocks("Yes."))}


def test_the_work_grows_with_a_replys_length_and_not_its_square(monkeypatch):
    rendered, rendering, text = [], Rendering(), ""
    monkeypatch.setattr(markdown, "blocks", lambda text: rendered.append(len(text)) or text.split("\n\n"))
    for word in (["word "] * 30 + ["\n\n"]) * 100 + ["endless "] * 2000:
        if rendering.is_behind(text := text + word):
            rendering.update(text)
    assert sum(rendered) < 50 * len(text)
