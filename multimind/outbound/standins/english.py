"""Names that an English text ties to its writer: by a relation, a title, a greeting, a signature or a form's label.

A name with no such tie is left, since it is as likely to be a public figure, a place or a medicine.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from multimind.outbound.standins.rules import LOWER, UPPER, Hit, Rule, any_of, words

RELATIONS = words(r"""
    mother mum mom mummy mommy mam father dad daddy parent son daughter child children kid baby toddler teenager boy
    girl twin eldest oldest youngest brother sister sibling wife husband spouse partner fianc[eé]e? girlfriend
    boyfriend ex grandmother grandma granny gran nan nana grandfather grandpa grandad granddad grandson granddaughter
    grandchild grandchildren grandkid aunt auntie uncle niece nephew cousin stepson stepdaughter stepmother stepmum
    stepmom stepfather stepdad stepsister stepbrother godson goddaughter godmother godfather friend mate buddy bestie
    crush neighbou?r roommate flatmate housemate lodger landlord landlady tenant classmate teammate colleague coworker
    co-worker cofounder co-founder boss manager supervisor lead employee assistant intern apprentice client customer
    patient student pupil teacher tutor professor advis[eo]r mentor coach trainer instructor doctor GP dentist
    therapist counsell?or psychiatrist psychologist physio midwife nurse consultant surgeon oncologist cardiologist
    pa?ediatrician carer caregiver nanny babysitter childminder cleaner lawyer solicitor attorney accountant agent
    recruiter builder plumber electrician contractor mechanic hairdresser vet pastor priest sponsor caseworker worker
    \d+.years?.old dog puppy cat kitten
    bride groom au.pair
""")
TITLES = words("""
    Mr Mrs Ms Miss Mx Dr Doctor Prof Professor Aunt Auntie Aunty Uncle Grandma Grandpa Granny Grandad Nana Cousin
    Nurse Coach Pastor Rev Rabbi Imam
""")
PARTICLES = words("van von der den de del della di da dos du la le el al bin bint ibn ter")
# Those whom everyone knows by a title.
CHARACTERS = words("""
    Darcy Bennet Rochester Havisham Dalloway Marple Jekyll Hyde Frankenstein Faustus Zhivago Seuss Dolittle Strange
    Strangelove Watson Who Spock Bean Doubtfire Rogers Robot Pepper Martens Dre Fauci Vanya Snape Dumbledore
    McGonagall
""")

MONTHS = words("january february march april may june july august september october november december")
# Written with a capital where a name could stand.
NOT_NAMES = (MONTHS - {"april", "may", "june"}) | words("""
    monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight yesterday christmas easter ramadan
    the this that these those there here he she it we they you me my our your his her their its him them us an and but
    or so if as at in on of to for from with by about after before because since when while where what who why how
    which is are was were am be do does did can could would should shall has have had not no yes ok okay well yeah yep
    wow whoa oh ah hmm sure right great absolutely definitely exactly also however anyway meanwhile then now again
    still just sorry please thanks thank hi hello hey dear sir madam all everyone everybody team folks guys world both
    each some any one two first last next later actually finally recently sadly honestly apparently unfortunately
    luckily currently usually basically best kind regards love happy good new head chief senior vice hiring human
    support service sales admin user unknown none anonymous name type stage year grade class room level date age
    address phone email subject re god santa alexa siri google claude gemini copilot chat multimind american british
    english scottish welsh irish canadian australian french german spanish italian portuguese dutch swedish norwegian
    danish finnish swiss polish czech greek turkish russian ukrainian romanian hungarian european chinese mandarin
    cantonese taiwanese japanese korean vietnamese thai filipino malaysian singaporean indonesian indian hindi
    pakistani bangladeshi asian arab arabic iranian persian israeli egyptian nigerian kenyan ghanaian african mexican
    brazilian colombian jamaican latino latina latin hispanic catholic protestant orthodox jewish muslim hindu sikh
    buddhist mormon deaf
""")
# Names that are also everyday words. They count only with their capital.
ALSO_WORDS = words("""
    will may april june mark bill grace hope faith joy rose lily daisy ivy iris violet holly poppy olive hazel heather
    jasmine willow fern laurel amber ruby pearl jade crystal dawn summer autumn winter sky rain river storm star sunny
    sandy rusty misty penny candy cherry ginger basil sage honey melody harmony destiny charity angel christian frank
    jack rob bob pat sue drew chase hunter mason carter cooper parker porter grant miles max rich ray guy art nick
    chuck chip cliff dale glen dean earl duke prince king queen lance wade victor robin jay martin carol gene don
    sally matt harry terry tom ben eve ash brook brooke clay cole dash forest lane reed rock stone wood woods hill
    hall field fields ford banks bell bird bishop black white brown green gray grey blue gold silver young long short
    little small strong sharp wise swift best good love price rice bush berry baker cook smith miller taylor turner
    walker fisher farmer carpenter butler barber gardener knight page ward wells west north south day moon sun snow
    frost fox wolf lamb bear buck church cross case power marsh mills park lake bridges waters burns house street hand
    song tang wang chin tan ping ding sing ming pan man can fan lee bean biscuit cookie pepper peanut pickle muffin
    mochi coco cocoa oreo toffee pumpkin peach mango waffles noodle nugget buddy lucky shadow smokey tiger socks boots
    patch scout pip spot fluffy
""")

_WORD = rf"(?:[{UPPER}]['’]|[ae]l-)?[{UPPER}][{LOWER}]+(?:-?[{UPPER}][{LOWER}]+|-[{LOWER}]+)?"
_TITLE = rf"{any_of(TITLES)}\.? "
NAME = rf"(?:{_TITLE})?(?:[A-Z]\. )*{_WORD}(?: (?:[A-Z]\.? |{any_of(PARTICLES)} )*{_WORD})*"
_AND = r"(?: \(\d+\))?(?:,? and |, | & )"
_NAMES = rf"{NAME}(?:{_AND}{NAME})*"
_IN_CAPITALS = rf"[{UPPER}][{UPPER}'-]+(?:,? (?:[{UPPER}][{UPPER}'-]+|{_WORD}))+"
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?\n\"“*#-])\s*$")


def parts_of(names: str) -> Iterator[str]:
    """Each word of each name, so that "Ada" alone is hidden as in "Ada Okafor". A particle joins its surname."""
    for name in re.split(_AND, names):
        words = [word for word in name.split() if word.rstrip(".").title() not in TITLES and len(word.rstrip(".")) > 1]
        particles = []
        for word in takewhile(_may_be_name, words):
            if word in PARTICLES:
                particles.append(word)
            else:
                yield from {word, " ".join([*particles, word])}
                particles = []


def _may_be_name(word: str) -> bool:
    return word.lower() not in NOT_NAMES and word.lower().removesuffix("s") not in RELATIONS


def _named(hit: Hit) -> Iterator[str]:
    return parts_of(hit.text)


# By a relation

_RELATION = rf"(?:[a-z\d][\w'’-]* ){{0,3}}(?i:{any_of(RELATIONS)}s?(?:-in-law)?)"
_OWN = r"(?i:\b(?:my|our|your)|user['’]s|\b(?:I have|we have|I['’]ve got|has) (?:an?|one|two|three|four|\d))"
_CALLED = r"(?:['’]s? names?)?(?:,? (?:who )?(?:is |are )?(?:called|named)| is| are|[,:]| [—–-])?(?:,? \d+,)? [(\"“]?"
_SEVERAL = re.compile(r"(?:[^s'’]s|children)\b(?:['’] names)?(?: are)?(?: called| named)?\W*$")
_GIVING = re.compile(r"\b(?i:giv|gave|fe+d|teach|taught|read|show|buy|bought|g[eo]t|offer)\w* (?:my|our) [a-z\d -]+ $")
_ENDS_OBJECT = re.compile(r"\s*(?:$|[^\w\s]|\d|(?:for|with|and|or|at|to|if|when|while|before|after|every|in|on|as)\b)")
_OPENER = re.compile(r"^(?:Ask|Tell|Call|Text|Email|Remind|Invite|Meet|Help|Thank|But|And|So|Should|Can|Is|Does) ")


def _related(hit: Hit) -> Iterator[str]:
    """After "my son" comes one name, and after "my sons" a list. In "give my son Calpol" the last word is no name."""
    is_list = _SEVERAL.search(hit.before[-30:].removesuffix(" is "))
    name = hit.text if is_list else re.split(_AND, hit.text)[0]
    if name == hit.text and _GIVING.search(hit.before) and _ENDS_OBJECT.match(hit.after):
        name = name.rpartition(" ")[0]
    return parts_of(name)


def _related_to_another(hit: Hit) -> Iterator[str]:
    """The name in "her husband Tom" is the writer's business only if she is."""
    return _related(hit) if re.search(r"\b(?i:my|our)\b[^.?!\n]*$", hit.before) else iter(())


def _leading(hit: Hit) -> Iterator[str]:
    """A name before its tie. The first word of a sentence has a capital anyway, as in "Ask Tom, my brother"."""
    return parts_of("" if re.search(r"\b(?i:in|at) $", hit.before[-4:]) else _OPENER.sub("", hit.text))


# By a title, a greeting, a signature or a label

_DEALINGS = re.compile(
    r"\bI\b|\b(?i:my|me|we|our|us|user|dear|e-?mail|write|draft|reply|message|letter|call|tell|ask|thank|remind|"
    r"said|says|told|wants|prescribed|appointment|meeting)\b"
)
_INTRODUCTION = r"(?i:my (?:\w+ )?(?:sur|nick)?name(?: is|['’]s)|call me|I go by|sign(?:ed| it| off)(?: as| from)?)"
_GREETING = r"(?:Dear|Hi|Hello|Hey|Hiya|(?i:good (?:morning|afternoon|evening)|happy birthday))"
_FAREWELL = r"(?i:regards|sincerely|faithfully|truly|wishes|best|thanks|thank you|cheers|love|yours|warmly|take care)"
_LABEL = any_of("""
    name full_name first_name last_name given_name family_name surname patient tenant landlord applicant candidate
    student child parent guardian employee customer client passenger guest insured policyholder cardholder
    account_holder payee beneficiary recipient sender contact emergency_contact next_of_kin spouse signed signature attn
    bill_to ship_to prepared_by
""")
_FIELD = rf"(?:(?m:^)|[,.;:|(] |\t|  )[-* ]*(?i:{_LABEL}(?:(?:['’]s)? name)?)\**[:：]\**[ \t]*"


def _titled(hit: Hit) -> list[str]:
    """Someone whom the writer deals with, and not a full name that they ask about."""
    parts = list(parts_of(hit.text))
    is_subject = len(parts) > 1 and (re.search(r"\b(?:about|is|was) $", hit.before[-7:]) or hit.after.startswith("?"))
    return parts if _DEALINGS.search(hit.line) and CHARACTERS.isdisjoint(parts) and not is_subject else []


def _in_own_life(hit: Hit) -> Iterator[str]:
    return parts_of(hit.text if re.search(r"\bI\b|\b(?i:my|our|we)\b", hit.line) else "")


_RULES = (
    Rule(rf"(?:{_OWN} |(?m:^)(?:- )?){_RELATION}{_CALLED}({_NAMES})", _related),
    Rule(rf"\b(?:his|her|their) {_RELATION}{_CALLED}({_NAMES})", _related_to_another),
    Rule(rf"{_RELATION} (?:of (?:mine|ours)|from work|at work){_CALLED}({_NAMES})", _related),
    Rule(
        rf"({NAME})(?:(?:,| \(|, who is) ?(?:my|our) {_RELATION}(?m:[,.)?]|$)| is (?:my|our) {_RELATION}\b)", _leading
    ),
    Rule(rf"\b(?:{_RELATION}|guy|man|woman|lady|someone) (?:named|called) ({NAME})", _in_own_life),
    Rule(rf"\b(?:(?i:his|her) name is|named (?:him|her|the baby)) ({NAME})", _in_own_life),
    Rule(rf"(?m:^|[.!?] )({NAME}) and I\b", _leading),
    Rule(rf"\b({_TITLE}{NAME})", _titled),
    Rule(rf"\b(?:{_INTRODUCTION},?|I am|I['’]m|(?i:me and)) ({NAME})", _named),
    Rule(rf"\b(?i:this is|it['’]s) ({NAME})(?: from| here| speaking| calling|['’]s (?:mum|mom|dad|mother))", _named),
    Rule(rf"\b(?i:text|tell|thank|remind|invite|congratulate|apologi[sz]e to) ({NAME})(?:[^\pL'’]|$)", _named),
    Rule(rf"\b{_GREETING},? ({_NAMES})(?m:[,!.:]| [—–-]|$)", _named),
    Rule(rf"\b{_FAREWELL}(?:[,!.]? *\n\s*|, )({_NAMES})(?m:[ .x\"”]*$|,| \()", _named),
    Rule(rf"{_FIELD}({_IN_CAPITALS}|{_NAMES})", _named),
    Rule(rf"\b(?:From|To|Cc): \"?({_WORD} {NAME})", _named),
    Rule(rf"({NAME})\"? <[\w.+-]+@", _leading),
)


def names_in(text: str) -> Iterator[str]:
    return (name for rule in _RULES for name in rule.values(text))


# Names that are also words

_AFTER_A_SUBJECT = re.compile(
    r"['’]s|\s*(?:$|[^\w\s]|[^\x00-\x7f])|"
    r" (?:and|had|can|will|would|did|said|told|got|went|(?!this|his|us)\w+(?:s|ed))\b"
)
_BEFORE_A_MONTH = re.compile(
    r"(?:\b(?i:in|of|on|by|until|since|early|late|mid|last|next|this)|\d(?:st|nd|rd|th)?)[ -]$"
)


def spellings(name: str) -> list[str]:
    """The only ways in which a name counts, if it is also a word. A very short one is, in some language."""
    if name.lower() in ALSO_WORDS:
        return [name, name.title()]
    return [name, name.title(), name.upper()] if len(name) < 3 else []


def is_used_as_word(hit: Hit) -> bool:
    """Whether a name stands here for the word: "Will you?", "in May", "Mark the date"."""
    word, before = hit.text.lower(), hit.before[-11:]
    if word not in ALSO_WORDS:
        return False
    if word in MONTHS and (_BEFORE_A_MONTH.search(before) or re.match(r",? \d", hit.after)):
        return True
    if not _STARTS_SENTENCE.search(before) or re.search(rf"{_TITLE}$", before):
        return False
    is_full_name = re.match(rf" [{UPPER}][{LOWER}]", hit.after) and "?" not in re.split(r"[.!\n]", hit.after)[0]
    return not (is_full_name or _AFTER_A_SUBJECT.match(hit.after))
