"""The two ways in which a model's folder may cut text into tokens.

Each gives a text's token `ids`, with the markers that open and close it, and the character where each token `starts`.
"""

import re
from pathlib import Path

_WORDS = re.compile(r"[A-Za-z0-9]{1,40}|\S")


class SentencePieces:
    """XLM-R's vocabulary. `tokenizers` can read it too, but takes five times the memory."""

    OPEN, CLOSE, UNKNOWN = 0, 2, 3

    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_file=str(path))

    def ids(self, text: str) -> list[int]:
        # The model's ids are one above the file's, to make room for its padding token.
        pieces = (piece + 1 if piece else self.UNKNOWN for piece in self._processor.encode(text))
        return [self.OPEN, *pieces, self.CLOSE]

    def starts(self, text: str) -> list[int]:
        return [start for start, _end in self._processor.encode(text, return_type="offset_mapping")["offsets"]]


class HubTokenizer:
    def __init__(self, path: Path) -> None:
        import tokenizers

        described = tokenizers.Tokenizer.from_file(str(path))
        described.padding = described.truncation = None
        self._tokenizer = described.compile()

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def starts(self, text: str) -> list[int]:
        # The library reports no offsets, so all of a word's tokens are taken to begin with the word.
        words = _WORDS.finditer(text)
        return [w.start() for w in words for _id in self._tokenizer.encode(w[0], add_special_tokens=False).ids]


def load(folder: Path) -> SentencePieces | HubTokenizer:
    pieces = folder / "sentencepiece.bpe.model"
    return SentencePieces(pieces) if pieces.exists() else HubTokenizer(folder / "tokenizer.json")
