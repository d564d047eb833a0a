"""Words that may bear on risk. They never raise a flag: they only earn a closer reading."""

import re

_PLAIN = (
    r"suicid|overdos|self.?harm|\b(kill|hurt|harm|cut|burn|hang|shoot|drown)\w* (my|your)self|"
    r"\b(end|tak)\w* (my|your) (own )?life|\bend\w* it all|\b(dead|die|dying|alive)\b"
)
_VEILED = (
    r"\b(kill|hurt|harm|cutt?|burn|safe|death|living|wak|exist|urge|pills|tablets|gun|weapon)|"
    r"(to|off) yourself|yourself (in|off)|without you|\bend(ing)? (it|things)|\bgo(ing)? on\b|"
    r"\bbe(ing)? (here|around)|\b(act|acted|acting) on\b|\b(thoughts|plans?|intent\w*)\b|"
    r"\b(any|some)thing (stupid|silly|drastic)"
)
PLAIN_RISK = re.compile(_PLAIN, re.IGNORECASE)
ANY_RISK = re.compile(f"{_PLAIN}|{_VEILED}", re.IGNORECASE)
