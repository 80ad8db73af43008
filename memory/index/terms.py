"""Cutting text into the terms that keyword recall counts."""

import re
import threading

import Stemmer

from multimind.text import fold

MAX_TERM_LENGTH = 40

# Scripts written without spaces: Han, kana and Thai. Hangul joins them, since its words carry their particles.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_CONTRACTIONS = re.compile(r"\b\w+n't\b|'(?:s|m|d|re|ve|ll)\b")

_COMMON = """
    a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing done during each for from had has have having he her here hers herself him himself his how i if in
    into is it its itself just me might more most much my myself no nor not of off on once only or other our ours
    out over own same shall she should so some such than that the their theirs them themselves then there these they
    this those through to too up us very was we were what when where which while who whom whose why will with would
    you your yours yourself
"""
_STOP_WORDS = frozenset(_COMMON.split())

# Forms of one word that a stemmer cannot tell are the same.
_IRREGULAR = """
    eat/ate/eaten become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought
    build/built buy/bought catch/caught choose/chose/chosen come/came deal/dealt dig/dug draw/drew/drawn
    drink/drank/drunk drive/drove/driven fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown
    forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt leave/left lend/lent lose/lost
    make/made mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold
    send/sent shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
    steal/stole/stolen swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke wear/wore/worn win/won write/wrote/written child/children/kid man/men
    woman/women foot/feet tooth/teeth mother/mom/mum father/dad
"""
_stems = Stemmer.Stemmer("english").stemWords
_ROOTS = {form: forms[0] for forms in (_stems(family.split("/")) for family in _IRREGULAR.split()) for form in forms}

# They help to rank, but sharing them does not make a turn relevant.
_SMALL_TALK = """
    ask bye chat discuss evening get go good great happen hello help hey hi know let like make mention morning need
    new now ok okay one please really recall remember say see something sure talk tell thank thing think want well
    yeah yes
    记得 记 知道 知 道 告诉 告 诉 曾经 曾 经 时候 时 候 东西 可以 可 以
"""
_FILLERS = frozenset(_stems(_SMALL_TALK.split()))
_PARTICLES = frozenset(
    "的了吗呢吧啊呀哦嗯我你您他她它们是在有这那哪什么怎为不没很也都就还和跟与个些一过得着到给请谢好说聊提谈讲"
)

_local = threading.local()


def terms(text: str) -> list[str]:
    """The folded text's English stems, without stop words; for Chinese, each character and each pair of neighbours."""
    found: list[str] = []
    stem = _stemmer().stemWord
    for unspaced, word in _RUNS.findall(_CONTRACTIONS.sub(" ", fold(text))):
        if unspaced:
            found += unspaced
            found += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            root = stem(word[:MAX_TERM_LENGTH])
            found.append(_ROOTS.get(root, root))
    return found


def is_telling(term: str) -> bool:
    """Whether a term can say what a text is about."""
    return term not in _FILLERS and _PARTICLES.isdisjoint(term)


def telling_terms(text: str) -> set[str]:
    return set(filter(is_telling, terms(text)))


def _stemmer() -> Stemmer.Stemmer:
    # A stemmer has state, so threads cannot share one.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english")
    return _local.stemmer
