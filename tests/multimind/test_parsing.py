import io
import os

import pytest
from django.core.exceptions import ValidationError
from django.utils import translation
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import ArrayObject, read_object

from multimind.parsing import pool
from multimind.parsing.contents import contents_of
from tests.multimind import parsers


def parse(parser, data=b"my diary"):
    return pool.parse(parser, io.BytesIO(data), None)


def test_a_parser_runs_in_another_process_without_the_sites_secrets(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    data, pid, environment = parse(parsers.look_around, bytes(range(256)) * 999)
    assert data == bytes(range(256)) * 999 and pid != os.getpid() and "OPENAI_API_KEY" not in environment


@pytest.mark.parametrize(
    ("parser", "limit", "cause"),
    [
        (parsers.spin, "MAX_SECONDS", "seconds"),
        (parsers.hang, "MAX_WALL_SECONDS", "seconds"),
        (parsers.swell, None, "1024 MB of memory"),
        (parsers.crash, None, "damaged"),
        (parsers.quote, None, "damaged"),
    ],
)
def test_a_file_that_breaks_its_parser_is_refused_with_the_cause(monkeypatch, caplog, parser, limit, cause):
    if limit:
        monkeypatch.setattr(pool, limit, 1)
    with pytest.raises(ValidationError, match=cause):
        parse(parser)
    assert "diary" not in caplog.text


def test_a_file_that_turns_heavy_just_as_its_process_ends_is_read():
    assert parse(parsers.linger) == b"my diary"


def test_a_refusal_is_in_the_persons_language():
    with translation.override("zh-hans"), pytest.raises(ValidationError, match="图片"):
        parse(contents_of, b" ")


def saved(writer):
    writer.write(file := io.BytesIO())
    return file.getvalue()


def test_what_was_filled_in_or_written_on_a_pdf_is_read():
    writer = PdfWriter()
    page = writer.add_blank_page(99, 99)
    fields = [
        "/FT/Tx /T(f1) /TU(Your name) /V<FEFF5F204E09>",
        "/FT/Tx /T(empty)",
        "/FT/Tx /T(pin) /V(1234) /Ff 8192",
        "/FT/Btn /T(smoker) /V/Off",
        "/FT/Btn /T(insured) /V/Yes",
        "/FT/Ch /T(cities) /V[(LX)(Porto)] /Opt[[(LX)(Lisbon)](Porto)]",
        "/Parent<</FT/Btn /T(size) /V/Large>>",
    ]
    for field in fields:
        writer.add_annotation(0, read_object(io.BytesIO(f"<</Subtype/Widget {field}>>".encode()), None))
    writer.add_annotation(0, FreeText(text="Signed in Faro", rect=ArrayObject([0, 0, 9, 9])))
    assert len(page["/Annots"]) == 8
    lines = ["Your name: 张三", "insured: Yes", "cities: Lisbon, Porto", "size: Large", "Signed in Faro"]
    assert contents_of(saved(writer)).text.splitlines() == lines


def test_a_locked_or_overlong_pdf_says_so():
    long, locked = PdfWriter(), PdfWriter()
    for _ in range(1001):
        long.add_blank_page(9, 9)
    locked.add_blank_page(9, 9)
    locked.encrypt("password")
    for writer, cause in ((long, "1000 pages"), (locked, "needs a password")):
        with pytest.raises(ValidationError, match=cause):
            contents_of(saved(writer))
