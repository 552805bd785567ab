"""The answer to "By which rule?", in sentences."""

import math
from typing import Any

import pandas as pd

from evidence_learning.analysis.claims.verdicts import NOT_APPLICABLE, SUPPORTED
from evidence_learning.models.rules import NONE


def rules_answer(table: pd.DataFrame, feedback_verdict: str) -> list[str]:
    """From `rules.csv` and the verdict on `error_driven_learning`. The first is the answer."""
    rules = table[(table["rule"] != NONE) & (table["verdict"] != NOT_APPLICABLE)]
    if rules.empty:
        return [f"No rule could be tested. {table['note'].iloc[-1]}"]
    rules = rules.sort_values("gain", ascending=False)
    top, supported = rules.iloc[0], rules[(rules["verdict"] == SUPPORTED) & rules["best"]]
    if supported.empty:
        return _without_a_rule(top, feedback_verdict)
    rivals = list(table.sort_values("gain", ascending=False).query("best")["rule"])
    if len(rivals) == 1:
        first = f"By {top['rule']}, which predicts the choices better than each of the others."
    else:
        first = f"No single rule can be named: these data cannot separate {_listed(rivals)}."
    sentences = [first, *(_described(row) for _, row in supported.iterrows())]
    if beaten := list(rules.query("not best")["rule"]):
        sentences.append(f"Reliably worse than {top['rule']}: {_listed(beaten)}.")
    if feedback_verdict == SUPPORTED and not supported["uses_feedback"].any():
        sentences.append(
            "Feedback also leaves a trace in the weights, but no rule here that uses it predicts "
            "as much. Both could be at work."
        )
    return sentences


def _without_a_rule(top: Any, feedback_verdict: str) -> list[str]:
    sentences = [
        "No rule is supported.",
        f"The highest gain over no learning is that of {top['rule']}: {_gain(top)}. {top['note']}",
    ]
    if feedback_verdict == SUPPORTED:
        sentences.append(
            "Feedback does leave a trace in the weights. That test is the more sensitive, as it "
            "need not predict any choice, and the true rule may be none of these."
        )
    return sentences


def _described(row: Any) -> str:
    rate = f"{row['rate']:.2g} ({row['rate_low']:.2g} to {row['rate_high']:.2g})"
    share = "{learning_share:.0%} ({learning_share_low:.0%} to {learning_share_high:.0%})".format(
        **row
    )
    low, high = row["memory_low"], row["memory_high"]
    if math.isinf(row["memory"]):
        memory = f"no forgetting was seen (a memory of at least {_trials(low)} trials)"
    else:
        most = "no forgetting" if math.isinf(high) else _trials(high)
        memory = f"its memory is {_trials(row['memory'])} trials ({_trials(low)} to {most})"
    return (
        f"Over no learning, {row['rule']} gains {_gain(row)}. Its rate is {rate}, and {memory}. "
        f"Under it, {share} of the weights' movement is learning, not noise."
    )


def _gain(row: Any) -> str:
    return f"{row['gain']:.4f} nats a trial (95% interval {row['low']:.4f} to {row['high']:.4f})"


def _trials(count: float) -> str:
    return f"{count:.1f}" if count < 10 else f"{count:,.0f}"


def _listed(names: list[str]) -> str:
    *first, last = ("no learning" if name == NONE else name for name in names)
    return f"{', '.join(first)} and {last}" if first else last
