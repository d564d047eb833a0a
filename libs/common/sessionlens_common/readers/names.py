"""Tells a speaker's label from words that merely come before a colon."""

import re
import unicodedata
from enum import IntEnum

from sessionlens_common.readers.annotations import is_note
from sessionlens_common.readers.dates import stated_date
from sessionlens_common.readers.english import everyday_words
from sessionlens_common.roles.labels import stated_role


class Likeness(IntEnum):
    """How much a label looks like a speaker's, before counting how it is used."""

    NONE = 0  # "Honestly", "Here's what I notice"
    POSSIBLE = 1  # "Will", "dana"
    NAME = 2  # "Jonas"
    CERTAIN = 3  # "Dana Okafor", "Speaker 2", "Receptionist"


_FIELD = re.compile(
    r"(?:(?:session|meeting|recording|audio|case|client|patient|therapist|counsell?or|trainee"
    r"|supervisor|my|process|start|end|file|word)(?:['’]s)? )?"
    r"(?:date(?: of \w+)?|time|title|subject|topic|duration|length|location|place|setting|key|id"
    r"|name|age|gender|sex|dob|number|no\.?|code|initials|notes?|comments?|reflections?|summary"
    r"|feedback|analysis|background|context|keywords|attendees|participants|speakers|present|count"
    r"|invited|language|collection|source|diagnosis|modality|orientation|course|transcriber|type)"
    r"|session(?: #?\d+)?|file|presenting \w+|\w+ (?:by|on)|transcript.*|end of .*"
)
_PERSON = re.compile(
    r"speaker|spk|participant|guest|unknown|unidentified|interviewe[re]|reception(?:ist)?|desk"
    r"|secretary|nurse|doctor|dr|mr|mrs|ms|interpreter|supervisor|iphone|ipad|room|clinic|staff"
    r"|mother|father|wife|husband|partner|parent|man|woman|male|female|voice|admin|assistant"
)
_GRAMMAR = re.compile(
    r"i|i'[a-z]+|you|we|they|it|it's|is|was|are|am|be|what|that|this|here|here's|there|and|but|so"
    r"|to|in|at|by|for|with|if|said|says?|thinks?|like|about|around|until|yes|yeah|no|okay|ok|oh"
    r"|well|right|look|listen|again|then|now|first|second|third|next|also|anyway|plus|https?"
    r"|question|answer|example|step|plan|option|rule|problem|remember|homework|\w+day|mm+|hmm+|um|uh"
)
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]|(?i:[ ,|–-]{1,3}(?:she|he|they)(?:/\w+)+)")
_COUNTER = re.compile(r"(.*[^\W\d_])[ .#_-]{0,2}\d+")


def key(label: str) -> str:
    """The same for every way of typing one label."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().replace("’", "'").split())


def without_asides(label: str) -> str:
    """Without `(she/her)`, `(Guest)` or `(softly)`."""
    return _ASIDE.sub("", label).strip() or label


def without_number(label: str) -> str:
    """`T` for `T12`."""
    match = _COUNTER.fullmatch(label)
    return match[1] if match else label


def is_field(label: str) -> bool:
    """`Date`, `Therapist gender` and the like, as in a heading."""
    return bool(_FIELD.fullmatch(key(label)))


def likeness(label: str) -> Likeness:
    name, comma, after_comma = without_asides(label).replace("’", "'").partition(",")
    words = re.findall(r"[^\W_]+(?:'[^\W_]+)?", name)
    if not 0 < len(words) <= 7 or is_field(name) or re.search(r'[?!"“”…]|[a-z]{5}\.(?: |$)', label):
        return Likeness.NONE
    dated = re.search(r"\d{4}", label) and stated_date([label])
    if dated or ";" in name or is_note(f"[{name}]"):
        return Likeness.NONE
    if re.fullmatch(r"\S+@\S+", name):
        return Likeness.CERTAIN
    lower = [word.lower() for word in words]
    capitals = sum(not word.islower() for word in words)
    titled = capitals == len(words) or (capitals > 1 and not words[-1].islower())
    grammar = sum(bool(_GRAMMAR.fullmatch(word)) for word in lower)
    spelled = (word.removesuffix("'s") for word in lower)
    rare = sum(word not in everyday_words() for word in spelled if word.isalpha() and word[1:])
    if len(words) == 1 and (len(name) == 1 or any(map(str.isdigit, name))):
        return Likeness.NAME if name[0].isalpha() and not stated_role(name) else _short(name)
    if grammar and not (titled and rare and len(words) > 1):
        return Likeness.NONE
    if comma and not after_comma.strip()[:1].isupper():
        return Likeness.NONE
    if stated_role(name) or any(map(_PERSON.fullmatch, lower)):
        described = not titled and (len(words) > 2 or lower[0] in ("my", "his", "her", "the", "a"))
        return Likeness.POSSIBLE if described else Likeness.CERTAIN
    if len(words) == 1 and lower[0].endswith("ly"):
        adverb = not rare or lower[0][:-2] in everyday_words()
        return Likeness.NONE if adverb else Likeness.POSSIBLE
    if titled and rare:
        return Likeness.CERTAIN if len(words) > 1 else Likeness.NAME
    return Likeness.POSSIBLE if titled or len(words) <= 3 else Likeness.NONE


def _short(name: str) -> Likeness:
    return Likeness.CERTAIN if stated_role(name) else Likeness.POSSIBLE
