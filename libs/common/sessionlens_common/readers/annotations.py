"""Takes a transcriber's notes and time marks out of speech."""

import re

from sessionlens_common.readers.times import CLOCK

_BRACKETED = re.compile(r"\(\([^()]{1,60}\)\)|\([^()]{1,60}\)|\[[^\[\]]{1,60}\]|#[\d:]{8}-\d#")
# "(10:30)" may be something said; "(0:52)" and "[10:30]" are marks.
_MARK = re.compile(rf"\[{CLOCK}(?: ?[-–] ?{CLOCK})?\]|\((?=0|\d+:\d+:){CLOCK}\)|\(\d?\.\d?\)|#.*")
_EVENT = re.compile(
    r"inaudible|unintelligible|indiscernible|indistinct|unclear|cross-?talk|overlap(?:ping|s)?"
    r"|paus(?:e|es|ing)|silence|laugh(?:s|ing|ter)?|(?:chuckl|giggl|smil|sniffl|exhal|inhal)"
    r"(?:e|es|ing)|(?:sigh|cough|sniff|yawn|scoff|groan|gasp|whisper|shrug)(?:s|ing)?"
    r"|cr(?:ies|ying)|sob(?:s|bing)|tearful(?:ly)?|nod(?:s|ding)|throat|breath|music|applause"
    r"|noises?|rings|ringing|blank|phonetic|sic|ph|sp|interposing"
)
_MANNER = re.compile(
    r"long|short|brief|deep|heavy|loud|soft|nervous|background|both|clears?|clearing|phone|audio"
    r"|takes|a|at|for|and|of|s|secs?|seconds?|minutes?|words?|speech|talking|playing|therapist|client|\w+ly"
)
_STAGE_DIRECTION = re.compile(r"\[(?:therapist|counsell?or|client|patient) [a-z]+(?:s|ing)\b", re.I)


def spoken(text: str) -> str:
    """The words alone. A bracket with any word that we do not know as a note stays whole."""
    text = _BRACKETED.sub(lambda match: "\0" if is_note(match[0]) else match[0], text)
    return " ".join(re.sub(r" ?\0(?=[,.?!;])", "", text).replace("\0", " ").split())


def is_note(bracket: str) -> bool:
    if _MARK.fullmatch(bracket) or _STAGE_DIRECTION.match(bracket):
        return True
    words = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)?", bracket.lower())
    others = [word for word in words if not _EVENT.fullmatch(word)]
    return len(others) < len(words) and all(map(_MANNER.fullmatch, others))
