"""One page of a PDF as it is drawn. A word counts only if the drawing shows it, whatever else the file holds."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

from multimind.parsing import marks
from multimind.parsing.placed import Box, Phrase

SIDE = 1100  # pixels, in which everything here is measured
LARGEST_SIDE = 3300  # for a poster, or a long web page
FAINTEST = 6  # the least step in grey that can be seen
CELL_GAP = 0.45  # times a line's height
TYPEWRITER_SPACE = 0.7
THIN = 3
BOX_SIDES = (8, 22)
HYPHEN = "\x02"  # PDFium's mark for a word that is broken at a line's end

_CHINESE = "\u2e80-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"(\s*)([{_CHINESE}]|[^\s{_CHINESE}{HYPHEN}]+{HYPHEN}?|{HYPHEN})")
_MIXED = re.compile(r"[^\W\d]\d|\d[^\W\d]|\d\W+$")  # where a raised or lowered character may be inside


class _Word(NamedTuple):
    space: str  # before it; a tab where the file has none, and PDFium saw a gap
    text: str
    box: Box


class Page:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        _turn_upright(page)
        self.page, self.characters = page, page.get_textpage()
        codes = (raw.FPDFText_GetUnicode(self.characters.raw, at) for at in range(self.characters.count_chars()))
        self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\ufffe", HYPHEN)
        self.scale = max(SIDE / (longest := max(page.get_size())), min(1, LARGEST_SIDE / longest))
        self.width, self.height = (side * self.scale for side in page.get_size())
        self._transform = _to_pixels(page, self.width, self.height)
        # The type's top and bottom, by the outline's.
        self._heights: dict[tuple[float, float], tuple[float, float]] = {}
        self.grey = page.render(self.scale, grayscale=True, may_draw_forms=False).to_numpy().squeeze().astype(np.int16)
        self._edges = np.zeros(self.grey.shape, bool)
        self._edges[:, 1:] = abs(np.diff(self.grey, axis=1)) > FAINTEST
        self._edges[1:] |= abs(np.diff(self.grey, axis=0)) > FAINTEST
        drawn = [(kind, self.box(*bounds)) for kind, bounds in _objects(page, None, pypdfium2.PdfMatrix())]
        self.pictures = [box for kind, box in drawn if kind == raw.FPDF_PAGEOBJ_IMAGE]
        self.paths = [box for kind, box in drawn if kind == raw.FPDF_PAGEOBJ_PATH]
        self.rules = [box for box in self.paths if box.width < THIN < box.height]
        self.rules += [
            box._replace(left=side, right=side)
            for box in self.paths
            if min(box.width, box.height) > BOX_SIDES[0] and box.width > BOX_SIDES[1]
            for side in (box.left, box.right)
        ]

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        a, b, c, d, e, f = self._transform
        x0, x1 = a * left + c * bottom + e, a * right + c * top + e
        y0, y1 = b * left + d * bottom + f, b * right + d * top + f
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

    def pieces(self, strikes: Sequence[Box]) -> list[Phrase]:
        """The text that can be seen, in the file's order. `strikes` are lines that a reader drew through it."""
        strikes = [*strikes, *(box for box in self.paths if box.height < THIN < box.width)]
        words = list(self._words(strikes))
        lines = [words[:1]] if words else []
        for word, is_apart in zip(words[1:], _breaks(words), strict=True):
            if is_apart:
                lines.append([])
            lines[-1].append(word)
        return [_piece(line, strikes) for line in lines]

    def drawn_boxes(self, pieces: Sequence[Phrase], taken: Sequence[Box]) -> Iterator[Phrase]:
        """The small squares and circles that stand just before words, each ticked if anything is drawn in it."""
        small = [
            box for box in self.paths if BOX_SIDES[0] < box.width < BOX_SIDES[1] and abs(box.width - box.height) < 2
        ]
        taken = [*taken, *(piece.box for piece in pieces)]
        for box in sorted(small, key=lambda each: -each.width):
            is_labelled = any(box.is_level_with(each.box) and -1 < each.box.left - box.right < 20 for each in pieces)
            is_ticked = self._within(self._edges, box, 0.35, 0.35).any()
            is_empty = self._within(self.grey, box, 0.35, 0.35).min(initial=255) > 240
            if is_labelled and (is_ticked or is_empty) and not any(each.touches(box) for each in taken):
                taken.append(box)
                yield Phrase(marks.box(bool(is_ticked)), box)

    def _words(self, strikes: Sequence[Box]) -> Iterator[_Word]:
        """Each word that is seen, after the space before it. One whose characters differ in look comes in parts."""
        is_seen = True
        for found in _WORD.finditer(self.text):
            (space, word), (start, end) = found.groups(), found.span(2)
            if space == " " and raw.FPDFText_IsGenerated(self.characters.raw, start - 1):
                space = "\t"
            first = self._box_at(start)
            last = self._box_at(end - 1) if end - start > 1 else first
            whole = first.widened(last)
            if any(map(str.isalnum, word)):  # a dot is too small to judge, and goes with the word before it
                is_seen = self._within(self._edges, whole, 0.15, 0.3).any() or self._may_be_seen(start)
            if not is_seen:
                continue
            is_uneven = abs(first.top - last.top) + abs(first.bottom - last.bottom) > 1
            if is_uneven or _MIXED.search(word) or any(map(whole.touches, strikes)):
                yield from (
                    _Word(space * (at == start), self._signs(at, at + 1), self._box_at(at)) for at in range(start, end)
                )
            else:
                yield _Word(space, self._signs(start, end), whole)

    def _box_at(self, at: int) -> Box:
        """A character's width, and the height of its type, which unlike its outline is the same for every letter."""
        raw.FPDFText_GetLooseCharBox(self.characters.raw, at, place := raw.FS_RECTF())
        outline = self.box(place.left, place.bottom, place.right, place.top)
        if (level := (outline.top, outline.bottom)) not in self._heights:
            self._heights[level] = self._type_height(at, outline)
        top, bottom = self._heights[level]
        return Box(outline.left, top, outline.right, bottom)

    def _type_height(self, at: int, outline: Box) -> tuple[float, float]:
        text, x, y = self.characters.raw, ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(text, at, x, y)
        raw.FPDFText_GetMatrix(text, at, matrix := raw.FS_MATRIX())
        size = abs(raw.FPDFText_GetFontSize(text, at)) * math.hypot(matrix.c, matrix.d) * self.scale
        if not size / 20 < outline.height < 3 * size:  # a font of bitmaps may have any scale
            return outline.top, outline.bottom
        line = self.box(x.value, y.value, x.value, y.value).top
        return line - 0.8 * size, line + 0.2 * size

    def _signs(self, start: int, end: int) -> str:
        if end - start > 1 and max(self.text[start:end]) < "\uf000":
            return self.text[start:end]
        raw.FPDFText_GetFontInfo(self.characters.raw, start, name := ctypes.create_string_buffer(128), 128, None)
        return marks.in_font(self.text[start:end], name.value.decode("latin-1"))

    def _may_be_seen(self, at: int) -> bool:
        """Whether a character with a blank middle is still shown: it is hollow, as 二 is, or its font is not here."""
        if self.text[at] < "\u0100":
            return False
        drawn = raw.FPDFText_GetTextObject(self.characters, at)
        lacks_font = bool(drawn) and not raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(drawn))
        return lacks_font or self._within(self._edges, self.box(*self.characters.get_charbox(at)), 0.25, 0.1).any()

    def _within(self, pixels: Any, box: Box, across: float, down: float) -> Any:
        """The middle of a box, without these shares of it on each side."""
        x, y = box.width * across, box.height * down
        top, left = max(int(box.top + y), 0), max(int(box.left + x), 0)
        return pixels[top : max(int(box.bottom - y) + 1, 0), left : max(int(box.right - x) + 1, 0)]


def _breaks(words: list[_Word]) -> Iterator[bool]:
    """For each word but the first, whether it starts a line or a cell. Justified lines have wide gaps too, but even."""
    pairs = list(pairwise(words))
    gaps = [one.box.gap_to(other.box) / max(one.box.height, other.box.height, 1) for one, other in pairs]
    spaces = sorted(gap for gap in gaps if 0.1 < gap < 0.7)
    widest = max(CELL_GAP, 1.4 * spaces[len(spaces) // 3]) if spaces else CELL_GAP
    for at, (one, other) in enumerate(pairs):
        if one.text.endswith(HYPHEN) or not one.box.is_level_with(other.box):
            yield bool(other.space) or one.text.endswith(HYPHEN)
        elif other.space == " " and gaps[at] < TYPEWRITER_SPACE:
            yield False
        elif not widest < gaps[at] < 2 or (one.text[-1].isdigit() and other.text[-1].isdigit()):
            yield gaps[at] > widest
        else:
            threes = (gaps[start : start + 3] for start in range(max(at - 2, 0), min(at + 1, len(gaps) - 2)))
            ends_sentence = one.text[-1] in ".,;:?!" and gaps[at] < 1.3
            yield not ends_sentence and not any(max(three) - min(three) < 0.2 for three in threes)


def _piece(line: list[_Word], strikes: Sequence[Box]) -> Phrase:
    sizes = sorted((box for _space, _text, box in line), key=lambda box: box.height)
    usual = max(line[0].box, sizes[len(sizes) * 2 // 3], key=lambda box: box.height)
    left, right = min(box.left for box in sizes), max(box.right for box in sizes)
    crossing = [
        each
        for each in strikes
        if abs(each.middle - usual.middle) < 0.22 * usual.height
        and min(left - each.left, each.right - right) < 2 * usual.height  # or it is a chart's grid
    ]
    runs, last = list[tuple[str, marks.Look]](), usual
    for space, text, box in line:
        rise = (usual.bottom - 0.2 * usual.height) - (box.bottom - 0.2 * box.height)  # between their baselines
        is_moved = box.height < 0.9 * usual.height and abs(rise) > 0.07 * usual.height
        level = math.copysign(is_moved, rise)
        is_struck = any(each.left < (box.left + box.right) / 2 < each.right for each in crossing)
        look = marks.Look(is_struck, level)
        # PDFium takes a change of level for a new line.
        if runs and space and not ("\n" in space and last.gap_to(box) < 0.15 * usual.height):
            runs.append((" ", look if look == runs[-1][1] else marks.Look()))
        runs.append((text, look))
        last = box
    return Phrase(marks.joined(runs), usual._replace(left=left, right=right))


def _turn_upright(page: pypdfium2.PdfPage) -> None:
    """Turns the page so that most of its text lies level."""
    text = page.get_textpage()
    angles = (raw.FPDFText_GetCharAngle(text, at) for at in range(0, text.count_chars(), 7))
    for turns, _count in Counter(round(angle / math.pi * 2) for angle in angles).most_common(1):
        page.set_rotation(-turns % 4 * 90)
    text.close()


def _to_pixels(page: pypdfium2.PdfPage, width: float, height: float) -> tuple[float, ...]:
    """The matrix that takes a place in the file to a place in the drawing, however the page is cut and turned."""
    left, bottom, right, top = page.get_bbox()
    matrix = pypdfium2.PdfMatrix().translate(-left, -bottom).scale(1 / (right - left), 1 / (top - bottom))
    upright = matrix.translate(-0.5, -0.5).rotate(page.get_rotation()).translate(0.5, -0.5)
    return upright.scale(width, -height).get()


def _objects(page: pypdfium2.PdfPage, form: Any, matrix: Any) -> Iterator[tuple[int, tuple[float, ...]]]:
    """The kind and bounds of each picture and path, also within forms."""
    for each in page.get_objects(max_depth=1, form=form):
        if each.type == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(page, each, each.get_matrix().multiply(matrix))
        elif each.type != raw.FPDF_PAGEOBJ_TEXT:
            yield each.type, matrix.on_rect(*each.get_bounds())
