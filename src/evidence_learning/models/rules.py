"""Learning rules. After each trial, a rule adds rate x teaching signal x evidence to the weights.

A teaching signal is a function of any of these, which it asks for by name:

    choice   1 or 0
    answer   the side that feedback pointed to: 1, 0, or 0.5 for a tie
    reward   1 if the choice was that side, 0 if it was not, and 0.5 for a tie
    p        the probability that the learner gave to choice 1

An argument with a default is a parameter to fit, with a Gaussian prior of SD 1 around the default.
A trial that lacks something the function asks for teaches nothing.
"""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evidence_learning.errors import InputError, suggest
from evidence_learning.models.user_file import run_file

NONE = "none"
EVENTS = ("choice", "answer", "reward", "p")


def delta(answer: float, p: float) -> float:
    """The prediction error, as in the paper's Eq. 4."""
    return answer - p


def error_only(answer: float, choice: float) -> float:
    """The perceptron's rule, which changes nothing after a correct choice."""
    return answer - choice


def reinforce(reward: float, choice: float, p: float, baseline: float = 0.0) -> float:
    """The policy gradient: a choice that paid more than the baseline becomes more likely."""
    return (reward - baseline) * (choice - p)


def hebbian(choice: float) -> float:
    """Each choice becomes more likely on similar evidence, whatever the feedback."""
    return choice - 0.5


@dataclass(frozen=True)
class Rule:
    """A teaching signal, with the name that it has in the results."""

    name: str
    signal: Callable[..., float]
    follows_uncertainty: bool = False
    """Whether the rate is a Kalman gain, which falls as feedback makes the learner surer."""
    upper: float = math.inf
    """The most that the signal's own parameters can be."""

    @cached_property
    def events(self) -> list[str]:
        """What the signal asks to know of a trial."""
        return [x for x in inspect.signature(self.signal).parameters if x in EVENTS]

    @cached_property
    def parameters(self) -> dict[str, float]:
        """The signal's own, with their defaults."""
        arguments = inspect.signature(self.signal).parameters
        return {name: each.default for name, each in arguments.items() if name not in EVENTS}

    @property
    def uses_feedback(self) -> bool:
        """Whether it asks for the answer or the reward."""
        return not {"answer", "reward"}.isdisjoint(self.events)


BUILT_IN = {
    rule.name: rule
    for rule in (
        Rule("delta", delta),
        Rule("error_only", error_only),
        Rule("reinforce", reinforce, upper=1.0),
        Rule("hebbian", hebbian),
        Rule("bayesian", delta, follows_uncertainty=True),
    )
}


def load_rule(entry: str) -> Rule:
    """A built-in rule by its name, or the `teaching_signal` in a user's `.py` file."""
    if not entry.endswith(".py"):
        if entry not in BUILT_IN:
            raise InputError(
                f"There is no rule '{entry}'. {suggest(entry, BUILT_IN)} For a rule of your own, "
                f"give its .py file. `{NONE}` always takes part."
            )
        return BUILT_IN[entry]
    path = Path(entry).expanduser()
    if not path.is_file():
        raise InputError(f"There is no rule file {path.absolute()}.")
    if not re.fullmatch(r"\w+", path.stem) or path.stem.lower() in [*BUILT_IN, NONE]:
        raise InputError(
            f"{path}: the file's name is the rule's. Use letters, digits and _, and a name that "
            "no built-in rule has."
        )
    signal = getattr(run_file(path), "teaching_signal", None)
    if not callable(signal):
        raise InputError(f"{path} must define a function `teaching_signal`.")
    rule = Rule(path.stem, signal)
    for name, default in rule.parameters.items():
        if not isinstance(default, int | float):
            raise InputError(
                f"{path}: `teaching_signal` asks for '{name}'. Ask for any of {', '.join(EVENTS)}, "
                "or give it a number as its default to have it fitted."
            )
    return rule
