"""Reading English and Chinese in a picture, with the models that come in RapidOCR's package. Nothing is fetched."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from multimind.parsing.layout import Unread
from multimind.parsing.placed import Box, Pages, Phrase

SIDE = 1800  # pixels
FINDER_PIXELS = 1_500_000  # at which lines are looked for, which takes memory in proportion
SURE = 0.75  # the model's confidence in words that are kept
CELL_GAP = 0.75  # times the height of the letters

_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_LINE_HEIGHT = 48  # as the model reads it

Corners = Any  # an array of four points, clockwise from the top left


def picture_text(picture: Image.Image, covered: Sequence[Box] = ()) -> str:
    """The picture's lines and tables, without what is in the `covered` places. It is empty if nothing is legible."""
    picture = picture.convert("RGB")
    for box in covered:
        picture.paste("white", (int(box.left), int(box.top), int(box.right) + 1, int(box.bottom) + 1))
    darkest, lightest = picture.convert("L").getextrema()
    if darkest == lightest or not find_spec("onnxruntime"):  # which is not made for every Mac
        return ""
    if not (lines := _upright(picture, list(_found(picture)))):
        return ""
    x, y = _direction(sum(line[1] - line[0] for line in lines))
    pieces = [piece for line in lines for piece in _pieces(_strip(picture, line), line @ np.array([[x, -y], [y, x]]))]
    # Neighbouring lines may overlap, and both hold the character between them.
    pieces = [each for each in pieces if len(each.text) > 1 or sum(each.box.touches(other.box) for other in pieces) < 2]
    if not any(len(piece.text) > 1 and piece.text != Unread.WORDS for piece in pieces):
        return ""
    return Pages().text(sorted(pieces, key=lambda piece: piece.box.middle))


def _found(picture: Image.Image) -> Iterator[Corners]:
    """Where the lines are. A long screenshot is cut at its plainest rows, since shrinking it would blur it."""
    top, longest = 0, max(2 * picture.width, SIDE)
    while top < picture.height:
        end = min(top + longest, picture.height)
        if end < picture.height:
            end -= int(np.asarray(picture.crop((0, end - 200, picture.width, end))).std(axis=(1, 2))[::-1].argmin())
        part = picture.crop((0, top, picture.width, end))
        scale = min(1, (FINDER_PIXELS / part.width / part.height) ** 0.5)
        part = part.resize((max(int(part.width * scale), 1), max(int(part.height * scale), 1)))
        paper = Image.new("RGB", (max(part.width, 320), max(part.height, 320)), "white")
        paper.paste(part)
        if (boxes := _engine()(paper, use_det=True, use_rec=False).boxes) is not None:
            yield from boxes / scale + np.array([0, top])
        top = end


def _upright(picture: Image.Image, lines: list[Corners]) -> list[Corners]:
    """The lines with their corners as a reader would have them, whichever way up the page was held."""
    along = max((line[at] - line[0] for line in lines for at in (1, 3)), key=np.linalg.norm, default=None)
    turnings = ([np.roll(line, turns, axis=0) for turns in range(4)] for line in lines)
    lines = [max(each, key=lambda line: _direction(line[1] - line[0]) @ along) for each in turnings]
    sample = [_strip(picture, line) for line in sorted(lines, key=_shape)[-4:]]
    as_held, turned = (sum(_read(each.rotate(angle))[1] for each in sample) for angle in (0, 180))
    return lines if as_held >= turned else [np.roll(line, 2, axis=0) for line in lines]


def _direction(step: Any) -> Any:
    return step / np.linalg.norm(step)


def _shape(line: Corners) -> float:
    return float(np.linalg.norm(line[1] - line[0]) / np.linalg.norm(line[3] - line[0]))


def _strip(picture: Image.Image, line: Corners) -> Image.Image:
    size = max(round(_shape(line) * _LINE_HEIGHT), 1), _LINE_HEIGHT
    return picture.transform(size, Image.Transform.QUAD, line[[0, 3, 2, 1]].ravel().tolist(), Image.Resampling.BICUBIC)


def _pieces(strip: Image.Image, level: Corners) -> list[Phrase]:
    """A line's words, cut at its wide gaps: the finder joins close cells, and two amounts would be read as one."""
    grey = np.asarray(strip.convert("L"), float)[_LINE_HEIGHT // 8 : -_LINE_HEIGHT // 8]
    steps = np.ptp(grey, axis=0)
    inked = np.flatnonzero(steps >= steps.max() * 0.35)
    height = int(np.count_nonzero(np.ptp(grey, axis=1) > steps.max() * 0.35))
    left, top, right, bottom = level[[0, 3], 0].mean(), level[:2, 1].mean(), level[1:3, 0].mean(), level[2:, 1].mean()
    scale, margin = (right - left) / strip.width, (bottom - top) / 10
    pieces: list[Phrase] = []
    for part in np.split(inked, np.flatnonzero(np.diff(inked) > CELL_GAP * min(max(height, 24), 32)) + 1):
        text, score = _read(strip.crop((max(part[0] - 8, 0), 0, min(part[-1] + 9, strip.width), strip.height)))
        box = Box(left + part[0] * scale, top + margin, left + part[-1] * scale, bottom - margin)
        if pieces and pieces[-1].text[-1] in "，。、：；）！？":  # these leave a wide gap of their own
            pieces[-1] = Phrase(pieces[-1].text + (text if score > SURE else Unread.WORDS), pieces[-1].box.widened(box))
        elif text and (score > SURE or box.width > 1.5 * box.height):
            pieces.append(Phrase(text if score > SURE else Unread.WORDS, box))
    return pieces


def _read(strip: Image.Image) -> tuple[str, float]:
    read = _engine()(strip, use_det=False, use_rec=True)
    return (read.txts[0].strip(), read.scores[0]) if getattr(read, "txts", None) else ("", 0)


@cache
def _engine() -> Any:
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(0)
    paths = {f"{step}.model_path": str(files("rapidocr") / "models" / name) for step, name in _MODELS.items()}
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    # Its check for lines that are upside down turns sound ones too.
    reading = {"Global.use_cls": False, "Global.text_score": 0.0, "Global.use_preprocess_img": False}
    return RapidOCR(params=paths | threads | reading | {"Global.log_level": "error", "Det.limit_side_len": 320})
