import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from multimind.decoding import decode_text

ENCODINGS = ["utf-8", "gb18030", "utf-16-le", "utf-16-be"]
TEXTS = [
    "Plain words.\r\n",
    "你是一位作家，说话冷峻而犀利。\r\n",
    "回答要简短，多用比喻",
    '{"name": "张三 🐦"}',
    "A bird 🐦\n",
]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", TEXTS)
def test_reads_text_with_or_without_a_byte_order_mark(text, encoding, mark):
    assert decode_text((mark + text).encode(encoding)) == text


def test_chinese_after_a_long_english_start_decides_the_encoding():
    text = "word " * 5000 + "北京的冬天"
    assert decode_text(text.encode("gb18030")) == text


def test_accented_letters_from_windows_are_not_taken_for_chinese():
    assert decode_text("Her résumés".encode("cp1252")) == "Her résumés"


def test_a_picture_is_refused():
    with pytest.raises(ValidationError, match="not a text file"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0")


@settings(derandomize=True)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cf"])))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode()) == text
