"""Identifiers that have a shape: dates, great ages, numbers and addresses, written or spoken.

Every repeat is bounded or cannot fail once it is long, which keeps the time linear.
"""

import re
from collections.abc import Collection, Iterator

from sessionlens_gateway.deidentify.spans import Span


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_UNIT = _any("one two three four five six seven eight nine")
_TEEN = _any("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = _any("twenty thirty forty fifty sixty seventy eighty ninety")
_TO_99 = rf"(?:{_TENS}(?:[ -]{_UNIT})?|{_TEEN}|{_UNIT})"
_DIGIT = rf"(?:(?:double |triple )?(?:{_UNIT}|zero|oh|o|nought)|{_TEEN}|{_TENS}|hundred|\d{{1,4}})"

_FIRST = _any("first second third fourth fifth sixth seventh eighth ninth")
_NTH = (
    rf"(?:(?:twenty|thirty)[ -]{_FIRST}|{_FIRST}|tenth|eleventh|twelfth|{_TEEN}th|twentieth"
    r"|thirtieth|[0-3]?\d(?:st|nd|rd|th))"
)
_PLAIN_MONTH = _any("january february april june july august september october november december")
_MONTH = rf"(?:{_PLAIN_MONTH}|march|may|{_any('jan feb mar apr jun jul aug sept? oct nov dec')}\.?)"
_WEEKDAY = _any("mon tues wednes thurs fri satur sun") + "day"
_YEAR = (
    rf"(?:(?:19|20)\d\d|(?:nineteen|twenty) (?:oh {_UNIT}|{_TENS}(?:[ -]{_UNIT})?|{_TEEN})"
    rf"|two thousand (?:and )?{_TO_99})"
)
_NO_MEASURE = r"(?![ -](?:dollars|pounds|euros|calories|steps|miles|words|mg|percent|times|min))"
_CLAUSE_ENDS = r"(?= ?(?:[.,;?!]|$)| (?:and|but|so|at|i|we|he|she|they|it|is|was|when)\b)"
_DATES = (
    rf"(?:{_NTH}|[0-3]?\d)(?: of)? (?!may (?:be|have|not)\b){_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH} (?:the )?(?:{_NTH}|[0-3]?\d)(?:,? {_YEAR})?",
    rf"{_PLAIN_MONTH} {_TO_99}(?:,? {_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    r"(?:\d{4}|\d\d?)(?P<mark>[/.-])\d\d?(?P=mark)\d{2,4}",
    r"(?<=\bon )\d{1,2}/\d{1,2}",
    rf"{_WEEKDAY},? the {_NTH}",
    rf"(?<=\bthe )[0-3]?\d(?:st|nd|rd|th){_CLAUSE_ENDS}|(?<=\bon the ){_NTH}{_CLAUSE_ENDS}",
    rf"(?<![$£€]){_YEAR}{_NO_MEASURE}",
)
_BEFORE_MONTH = _any("in since last next until till by from early late mid during before after")
# A month alone yields to a person called June.
_MONTH_ALONE = re.compile(
    rf"\b(?:{_BEFORE_MONTH}[ -](?P<hide>march|may)|{_PLAIN_MONTH})\b", re.IGNORECASE
)

_OLD = rf"(?:9\d|1[01]\d|ninety(?:[ -]{_UNIT})?|(?:a|one) hundred(?: and {_TO_99})?)"
_AGED = _any("is was am be ['’]s ['’]m turn turns turned turning aged? at lived.to nearly almost")
_AGES = (
    rf"\b(?P<hide>{_OLD})[ -](?:years?[ -]old|years of age)",
    r"\b(?P<hide>9\d(?:st|nd|rd|th)|10\d(?:st|nd|rd|th)|ninetieth|hundredth"
    rf"|ninety[ -]{_FIRST}) birthday",
    rf"(?:\b|(?=['’])){_AGED} (?P<hide>(?>{_OLD}))\b{_NO_MEASURE}"
    r"(?! ?%|[.,:]\d| per cent| degrees| days| kilos| thousand)",
)

_ROAD = _any(
    "street road avenue drive lane grove court close crescent terrace boulevard way place square"
    " gardens parkway highway circle row st rd ave blvd ln"
)
_NO_ROAD_NAME = _any(
    "the a an of on in to at and or my your his her our their that this it is was i we you so for"
    " other another hours? minutes? miles? times? days? weeks? months? years? o'clock"
)
_ROAD_NAME = rf"(?:(?!{_NO_ROAD_NAME} )(?:[^\W\d_]{{1,20}}|\d{{1,3}}(?:st|nd|rd|th))\.? ){{1,3}}"
_ADDRESSES = (
    rf"\d{{1,5}}[a-z]?,? {_ROAD_NAME}{_ROAD}",
    rf"(?:{_TO_99} ){{1,4}}{_ROAD_NAME}(?:street|road|avenue|lane|crescent|terrace|boulevard)",
    rf"(?<=\b[oi]n ){_ROAD_NAME}(?:street|road|avenue|lane|crescent|terrace|boulevard)",
    r"(?:flat|apartment|apt\.?|suite|unit|p\.? ?o\.? box) #?\d{1,5}[a-z]?",
)

_TOP = _any("com org net edu gov io co uk ca au nz ie info me app")
_DOMAIN = rf"(?:[\w-]{{1,40}} ){{1,3}}?(?:dot [\w-]{{1,40}} ){{0,3}}dot {_TOP}\b"
_MAILBOX = r"[\w.-]{1,40}(?: (?:dot|underscore|dash) [\w-]{1,40}){0,4}"

_SHAPES = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, patterns in {
        "EMAIL": (
            r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}",
            rf"\b{_MAILBOX} at (?:{_DOMAIN}|[\w-]{{1,40}}(?:\.[\w-]{{2,40}}){{1,4}})",
        ),
        "URL": (
            r"\b(?:https?://|www\.)\S*[^\s.,;?!)]",
            rf"\b[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{0,4}}\.{_TOP}\b(?:/\S*[^\s.,;?!)])?",
            rf"\b(?:[\w-]{{1,40}} dot ){{1,4}}{_TOP}\b",
            r"(?<!\w)@\w[\w.]{0,40}\w",
        ),
        "DATE": [rf"\b(?:{date})\b" for date in _DATES],
        "AGE": _AGES,
        "ADDRESS": [rf"\b{address}\b" for address in _ADDRESSES],
        "POSTCODE": (
            r"\b[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}\b|\b[a-z]\d[a-z] ?\d[a-z]\d\b",
            rf"(?<![$£€\d-])\b\d{{5}}(?:-\d{{4}})?\b(?![ -]?\d){_NO_MEASURE}",
        ),
        "PHONE": (
            r"(?<![\w$£€-])(?:\+\d{1,3}[ .-]?)?\(?\d{3,5}\)?[ .-]?\d{3,4}[ .-]?\d{3,4}\b(?! ?\d)",
            r"\+\d(?:[ .()-]{0,2}\d){6,14}|(?<![\w-])\d{3}-\d{4}\b(?!-)",
            rf"\b{_DIGIT}(?:,?[ -]{_DIGIT}\b){{6,}}",
        ),
        "ID": (
            r"(?<![\w$£€])(?:[a-z]{1,4}-?)?\d(?:[ /-]?\d){5,}[a-z]{0,2}",
            r"\b[a-z]{1,4}-?\d{3,}\w*|\b[a-z]{2}\d\d ?[a-z]{3}\b",
            rf"\b(?:number|reference|code|pin|id)(?: is| was|:)? "
            rf"(?P<hide>(?:[a-z]{{1,2}} )?(?:\d{{3,}}|{_DIGIT}(?:,?[ -]{_DIGIT}\b){{3,}}))",
        ),
    }.items()
    for pattern in patterns
]


def find(text: str) -> Iterator[Span]:
    for kind, shape in _SHAPES:
        for match in shape.finditer(text):
            yield _span(match, kind)


def months(text: str) -> Iterator[Span]:
    return (_span(match, "DATE") for match in _MONTH_ALONE.finditer(text))


def references(known: Collection[str]) -> list[re.Pattern[str]]:
    """What the clinic knows that holds a digit: "C-104" is also written "c104" and "C 104"."""
    parts = (re.findall(r"\d+|[^\W\d_]+", one) for one in known if re.search(r"\d", one))
    return [re.compile(rf"\b{'[ ._/#-]{0,3}'.join(one)}\b", re.IGNORECASE) for one in parts]


def _span(match: re.Match[str], kind: str) -> Span:
    return Span(*match.span("hide" if match.groupdict().get("hide") else 0), kind)
