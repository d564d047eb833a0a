"""What is known of a word before its context is read."""

import re
import unicodedata
from enum import Enum, auto
from pathlib import Path

from sessionlens_common.readers.english import everyday_words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHORT_TITLES = _words("mr mrs ms mx dr prof")
TITLES = SHORT_TITLES | _words("mister auntie aunty aunt uncle professor pastor rabbi imam")
ROLES = TITLES | _words(
    """mum mom mummy mommy mam ma mama mother dad daddy papa father nan nana nanna gran granny
    grandma grandpa grandad granddad grandmother grandfather sister brother cousin miss sir doctor
    nurse coach officer sergeant therapist counsellor counselor client patient supervisor admin"""
)
GRAMMAR = _words(
    """a an the and or but so if as of to in on at by for from with about up out off i me my you
    your he him his she her it its we us our they them their this that there here what who how why
    when where is am are was were be been do does did has have had can could would should not no
    yes some any all"""
)
MONTHS = _words("march april may june august")  # that are names too
ARTICLES = _words("a an the")
BEFORE_A_NAME = TITLES | _words("tell told ask asked call called rang texted met with thanks")
# "a mark", "i hope", "will you": beside these, a name that is also a word is the word.
BEFORE_A_WORD = _words(
    """my your his our their its no any some every much more little last next this i you
    we they he she it be been very too not don't didn't can't won't i'm i'll i'd you're it's"""
)
AFTER_A_WORD = _words("be have not you it of the a my your")

# The model learned from news, and takes these for names.
_COMMON = _words(
    """i monday tuesday wednesday thursday friday saturday sunday january february july september
    october november december christmas easter halloween thanksgiving god ok okay oh ah uh
    um er erm hm hmm mm mmm mhm huh yeah yep yup nah wow ugh gosh gonna wanna gotta kinda dunno
    cbt dbt emdr ocd ptsd adhd gp tv aa nhs english covid aye blah luckily
    facebook instagram tiktok youtube whatsapp netflix google zoom
    prozac zoloft lexapro xanax valium adderall ritalin wellbutrin seroquel lithium paracetamol
    ibuprofen tylenol heroin cocaine methadone"""
)
_MEDICINE = re.compile(
    r"\w{2,}(?:oxetine|traline|alopram|faxine|azepam|azolam|apine|triptyline|prazole|propion)"
)


class Standing(Enum):
    EVERYDAY = auto()  # will, hope
    ORDINARY = auto()  # rose, penny
    PROPER = auto()  # Tess, Leeds
    UNKNOWN = auto()  # Nkechi, croutons


class Lexicon:
    """A cased model's vocabulary shows which words English writes only with a capital."""

    def __init__(self, cased_vocabulary: Path) -> None:
        self._written = _words(cased_vocabulary.read_text(encoding="utf-8"))

    def standing(self, key: str) -> Standing:
        if not key.isascii() and unicodedata.name(key[0], "").split(" ")[0] != "LATIN":
            return Standing.PROPER  # another script in English speech
        if len(key) == 1 or key in everyday_words() or key in GRAMMAR:
            return Standing.EVERYDAY
        if key in self._written:
            return Standing.ORDINARY
        return Standing.PROPER if key.title() in self._written else Standing.UNKNOWN


def identifies_nobody(key: str) -> bool:
    return (
        key in _COMMON
        or key.removesuffix("s") in _COMMON
        or key.endswith("n't")
        or bool(_MEDICINE.fullmatch(key))
    )
