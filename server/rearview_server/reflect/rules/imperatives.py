"""Whether a sentence tells someone to do something: a user's order, or an assistant's advice."""

import re

from rearview_server.text.phrases import Phrases
from rearview_server.text.words import STOP_WORDS

_RULES = Phrases("imperatives")
_LEAD_IN = re.compile(rf"(?:(?:{_RULES.finder('lead_ins').pattern})[,:]? ?){{0,3}}")
_VERB = _RULES.finder("verbs")
_NOT_VERBS = _RULES.words("not_verbs") | STOP_WORDS
# An unlisted word is a verb if an object follows it, and it has no ending that says otherwise.
_UNINFLECTED = r"([a-z-]{3,}+)(?<!ed)(?<!ing)(?<!ly)(?<![^s]s)"
_WITH_OBJECT = re.compile(rf"{_UNINFLECTED} {_RULES.pattern('objects')} ")
# "Order 5512 is late" and 安装失败了 start with a subject.
_AS_SUBJECT = re.compile(
    r":| [a-z]+ed (?:to|from|by|on)\b"
    rf"|(?: (?!{_RULES.pattern('objects', 'clause_starts')} )[^ ,]+){{0,2}}"
    rf" {_RULES.pattern('predicates')}\b"
    rf"|{_RULES.pattern('after_subjects')}|[^,]?是|[^,]*[了过的][。!]?$"
)
_BRIEFLY = re.compile(r"[^ -~我]{1,3}一下(?!子)")


def is_imperative(folded: str) -> bool:
    lead_in = _LEAD_IN.match(folded)
    for start in {0, lead_in.end() if lead_in else 0}:
        if verb := _VERB.match(folded, start) or _BRIEFLY.match(folded, start):
            end = verb.end()
        elif (word := _WITH_OBJECT.match(folded, start)) and word[1] not in _NOT_VERBS:
            end = word.end(1)
        else:
            continue
        if not _AS_SUBJECT.match(folded, end):
            return True
    return False
