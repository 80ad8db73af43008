"""Labels and values for round trips, rich in what Markdown and our own parser treat specially."""

from hypothesis import strategies as st

PIECES = ["a", "张", " ", "  ", "\t", "\n", "*", "**", ":", "：", "- ", "#", "\\", "_", "(", ")", "---", "<!--", "-->"]
WORDS = ["tbd", "_(optional)_", "（待填写）", "- **Name:** x", "## Notes"]

_text = st.lists(st.sampled_from(PIECES + WORDS), max_size=8).map("".join)
labels = _text.map(lambda text: " ".join(text.split())[:100].strip()).filter(bool)
values = _text.map(str.strip).filter(bool)
