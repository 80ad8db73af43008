"""The forms of an English word: "rent" is also "rents" and "rented", but not "rental" or "parent"."""

import Stemmer

# Each ending, after the letters that it replaces.
_ENDINGS = (
    *(("", ending) for ending in ("s", "es", "ed", "ing")),
    *(("e", ending) for ending in ("ed", "ing")),
    *(("y", ending) for ending in ("ies", "ied")),
    *((letter, 2 * letter + ending) for letter in "bdglmnprt" for ending in ("ed", "ing")),
    ("ie", "ying"),
)
_IRREGULAR = [
    forms.split()
    for forms in (
        *("child children", "man men", "woman women", "person people", "wife wives", "life lives", "knife knives"),
        *("foot feet", "tooth teeth", "mouse mice", "ex exes", "diagnosis diagnoses", "crisis crises", "bus buses"),
        *("buy bought", "sell sold", "pay paid", "lend lent", "lose lost", "steal stole stolen", "fight fought"),
        *("break broke broken", "drink drank drunk", "sleep slept", "meet met", "teach taught", "bleed bled"),
    )
]


def forms_of(word: str) -> list[str]:
    """The forms of a word in lower case. The rules also make others, such as "caring" of "car": the stemmer tells."""
    if not (word.isascii() and word.isalpha()):
        return [word]
    bases = {word} | {word.removesuffix(ending) + old for old, ending in _ENDINGS if word.endswith(ending)}
    made = {base.removesuffix(old) + ending for base in bases for old, ending in _ENDINGS if base.endswith(old)}
    stem = Stemmer.Stemmer("english").stemWord
    regular = {form for form in bases | made if stem(form) == stem(word)}
    return sorted(regular.union(*(forms for forms in _IRREGULAR if regular.intersection(forms))))


def root_of(word: str) -> str:
    """The start that it shares with related words: "diabet", for "diabetes" and "diabetic"."""
    if not (word.isascii() and word.isalpha()):
        return word
    stem = Stemmer.Stemmer("english").stemWord(word).removesuffix("i")
    return stem if len(stem) >= 3 + (word != f"{stem}s") and word.startswith(stem) else word
