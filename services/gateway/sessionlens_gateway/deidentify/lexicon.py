"""Words of therapy talk that a model trained on news takes for names, and words beside names."""

import re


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
    yes"""
)
# "a mark", "i hope", "will you": beside these, a name that is also a word is the word.
BEFORE_A_WORD = _words(
    """a an the my your his our their its no any some every much more little last next this i you
    we they he she it be been very too not don't didn't can't won't i'm i'll i'd you're it's"""
)
AFTER_A_WORD = _words("be have not you it of the a my your")

_COMMON = _words(
    """monday tuesday wednesday thursday friday saturday sunday january february july september
    october november december christmas easter thanksgiving god ok okay oh ah uh um er erm hm hmm
    mm mmm mhm huh yeah yep yup nah wow ugh gosh gonna wanna gotta kinda dunno
    cbt dbt emdr ocd ptsd adhd gp tv aa english covid
    facebook instagram tiktok youtube whatsapp netflix google zoom
    prozac zoloft lexapro xanax valium adderall ritalin wellbutrin seroquel lithium paracetamol
    ibuprofen tylenol heroin cocaine methadone"""
)
_MEDICINE = re.compile(r"\w{2,}(?:oxetine|traline|alopram|faxine|azepam|azolam|apine|triptyline)")


def is_never_a_name(key: str) -> bool:
    return (
        key in ROLES
        or key in GRAMMAR
        or key.removesuffix("s") in _COMMON
        or key in _COMMON
        or key.endswith("n't")
        or bool(_MEDICINE.fullmatch(key))
    )
