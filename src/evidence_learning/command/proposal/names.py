"""What the name of a column, or a word in its cells, suggests."""

import re
from enum import IntEnum
from functools import cache


class Named(IntEnum):
    """How strongly a column's name points to a role."""

    NOT = 0
    LOOSELY = 1
    CLEARLY = 2
    STANDARD = 3


_NUMBER = "(n|no|nr|num|number|id|idx|index|count|counter|name|code)?"
_SIDE = "(side|key|dir|direction|button|category|lr)"
# Whole names, in lower case and without anything between their words.
_CLEAR = {
    "participant": "(participant|subject|subj|sub|sbj|ppt|pp|observer|animal|mouse|rat|monkey"
    f"|worker|prolific)(private|public|p)?{_NUMBER}|pid|sid|runid",
    "group": f"(group|grp|cohort|experiment|exp|study|site|lab){_NUMBER}",
    "session": f"(session|sess|ses|day|visit|occasion|occ){_NUMBER}",
    "block": f"(block|blk|run){_NUMBER}|(session)?date|.+this(rep)?n|countblock.*",
    "trial": f"[in]?(trial|trl)s?{_NUMBER}|.+thisn|count.*sequence|step",
    "sample": f"(sample|frame|pulse|position|pos){_NUMBER}",
    "choice": f"(choice|response|resp|decision|chosen){_SIDE}?|keys?|(key|button)(press(ed)?)?"
    "|(chose|choice|went|poked?|pressed|resp|response)(r|right|l|left)",
    "target": f"target{_SIDE}?|answer(key)?|(correct|corr?|true|expected|rewarded)"
    f"({_SIDE}|response|resp|answer|ans|choice)",
    "correct": "(is|was|response|resp)?(correct|corr?|acc|accu|accuracy|hit)",
    "side": "(stim|stimulus|motion|dots?|coherent|signal)?(side|dir|direction)",
    "rt": "(rt|reactiontime|responsetime|resptime|latency)(in)?(ms|msec|s|sec|secs|seconds)?",
    "duration": "(stim|stimulus|viewing)?(duration|dur)(in)?(ms|msec|s|sec|secs|seconds)?",
    "valid": "(is)?valid(trial)?",
    "invalid": "(is)?(invalid|abort(ed)?|violat(ion|ed)|excluded?|fix(ation)?break|brokefix.*)",
    "evidence": "(signed|stim|stimulus|motion|dots?)?(evidence|samples?|clicks?|pulses?|coherence"
    "|coh|contrast|strength|stimulus|stim|cues?)(level|pct|percent)?",
    "reference": "(reference|ref|standard|std|boundary|pedestal).*",
    "screen": "(trial|zone|screen|event|response)(type|part|name|tag)|screen|display|task|phase"
    "|(test|exp)(part|stage)|stage|part|event|procedure.*|running.*|sender",
}
# PsychoPy and E-Prime name a column after its component, as in key_resp.rt and Probe.RESP.
_ENDINGS = {
    "choice": "keys|resp|response|clicked_name",
    "target": "cresp",
    "correct": "corr|acc",
    "rt": "rt",
}
# Single words within a name.
_LOOSE = {
    "participant": "participant|subject|subj|sub|id|name|user|person|vp",
    "session": "session|sess|day",
    "block": "block|blk|run|date",
    "trial": "trials?|order|index",
    "sample": "sample|frame|time|t",
    "choice": ".*choices?|responses?|resp|keys?|button|answer|said|chose|report|r",
    "target": "target|answer|category|cat|outcome|truth|y",
    "correct": "correct|corr|acc|accuracy|reward|rewarded|feedback|outcome",
    "side": "side|dir|direction|category|stim|stimulus",
    "rt": "rts?|latency|reaction",
    "duration": "t",
    "evidence": "evidence|samples?|clicks?|bups|pulses?|flashes|coherence|coh|contrast|strength"
    "|stimulus|stim|cues?|value|level|intensity|tilt|orientation|ori|angle|delta|diff|signal"
    "|difference|difficulty|morph|orientations|theta",
}
# What the software logs for itself, and what follows from a choice. Neither is ever evidence.
_BOOKKEEPING = re.compile(
    r"(^|_)(started|stopped|elapsed|timestamp|onset|offset|this|ran|node|version|confidence|conf"
    r"|rating|prev|previous|last|avg|average|total|frame_rate|(response|reaction)_time)(_|$)"
)
_IN_TIME = re.compile("sample|click|pulse|frame|flash|bups|seq", re.IGNORECASE)
_TASK_WORDS = r"(?:arrow|button|key)?[_ ]?(?:{})[_ ]?(?:arrow|ward|wards|button|key)?"
_SIDE_WORDS = {
    "left": re.compile(_TASK_WORDS.format("l|left") + r"|\{leftarrow\}|37"),
    "right": re.compile(_TASK_WORDS.format("r|right") + r"|\{rightarrow\}|39"),
}
NO_RESPONSE = re.compile(
    r"time[d_ ]*(out|limit).*|miss(ed|ing)?|no[-_ ]?(resp.*|go|answer)|too.?slow"
)
PRACTICE = re.compile(r"prac|warm|demo|example|tutorial|familiari", re.IGNORECASE)
OTHER_SCREEN = re.compile(
    r"fix|cross|feedback|instruct|confiden|rating|survey|attention|catch|break|welcome|debrief",
    re.IGNORECASE,
)

USUAL_CHOICE_NAMES = "choice response resp key_resp.keys key_press key keys answer".split()  # noqa: SIM905


def words(name: str) -> list[str]:
    """`TrialNo`, `trial_no` and `Trial No.` all have the words `trial` and `no`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W\d_]+|\d+", parted)


@cache
def named(name: str, role: str) -> Named:
    """How strongly a name points to a role."""
    if words(name) == [role]:
        return Named.STANDARD
    if _is_clearly(name, role):
        return Named.CLEARLY
    if role in _LOOSE and any(re.fullmatch(_LOOSE[role], word) for word in words(name)):
        # correct_response has the word "response", but its whole name says what it is.
        others = {*_CLEAR} - {role, "screen", "evidence"}
        if len(words(name)) == 1 or not any(_is_clearly(name, other) for other in others):
            return Named.LOOSELY
    return Named.NOT


def _is_clearly(name: str, role: str) -> bool:
    if role in _ENDINGS and re.fullmatch(rf".+\.({_ENDINGS[role]})", name.lower()):
        return True
    return bool(re.fullmatch(_CLEAR[role], "".join(words(name))))


def is_bookkeeping(name: str) -> bool:
    """Whether a name is that of a clock, a counter or a by-product of the response."""
    return bool(_BOOKKEEPING.search("_".join(words(name))))


def suggests_time(name: str) -> bool:
    """Whether a name is that of things which follow one another."""
    return bool(_IN_TIME.search(name))


def component(name: str) -> str:
    """The `key_resp` of `key_resp.keys`, or nothing."""
    return name.rpartition(".")[0]


def side_named(code: str) -> str | None:
    """`left` or `right`, if a code is a word or an arrow key for that side."""
    return next((side for side, word in _SIDE_WORDS.items() if word.fullmatch(code)), None)


def mirrored(name: str) -> str | None:
    """The name that the right side's column would have, if this is the left side's."""
    swaps = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
    left = r"left|Left|LEFT|(?<![A-Za-z])l(?![a-z])|(?<![A-Z])L(?![A-Za-z])"
    other = re.sub(left, lambda found: swaps[found[0]], name)
    return other if other != name else None
