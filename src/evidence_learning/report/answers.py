"""The questions that a lab asks of its data, answered in plain sentences.

An answer only words what the claims, rules and contrasts found. It makes no test of its own.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.effects import ALPHA
from evidence_learning.analysis.claims.verdicts import (
    INCONCLUSIVE,
    NOT_APPLICABLE,
    NOT_SUPPORTED,
    SUPPORTED,
)
from evidence_learning.analysis.contrasts.quantities import ACCURACY, RATE, RISE
from evidence_learning.analysis.rules.answer import rules_answer
from evidence_learning.report.results import Results
from evidence_learning.report.wording import counted, listed, p_text, rounded, uncertainty

YES, NO, PARTLY = "Yes", "No", "In part"
UNKNOWN, NOT_TESTED = "The data cannot tell", "Not tested"

_IN_SHORT = {SUPPORTED: YES, NOT_SUPPORTED: NO, INCONCLUSIVE: UNKNOWN, NOT_APPLICABLE: NOT_TESTED}
_SHAPE_CLAIMS = [
    *("kernel_flat_to_bump", "slope_turns_negative"),
    *("early_weights_rise_late_fall", "change_comes_early"),
]
# Each contrast of behaviour in words, with what it is multiplied by and its unit.
_QUANTITIES = {
    ACCURACY: ("accuracy", 100, " points"),
    RISE: ("the rise in accuracy", 100, " points"),
    RATE: ("the rate of learning from feedback", 1, ""),
}
_MOST_LISTED = 6
# A verdict's note gives a size in the claim's own unit, which a sentence may not share.
_SIZE_IN_NOTE = re.compile(r"(could reach|an effect of) ([+-][\d.e+-]*\d)")


class Finding(NamedTuple):
    """A sentence, and the small print under it."""

    sentence: str
    note: str = ""
    warning: bool = False


class Answer(NamedTuple):
    """One section of the summary."""

    question: str
    in_short: str
    findings: list[Finding]
    figure: str
    """The name of the figure that shows it, which is also the section's anchor."""


def answers(results: Results) -> list[Answer]:
    """Every question that these results bear on."""
    return [answer for ask in QUESTIONS if (answer := ask(results))]


def improvement(results: Results) -> Answer:
    """From errors and sensitivity. Faster responses alone are no improvement."""
    errors, sensitivity, rt = map(results.claim, ("errors_fall", "sensitivity_rises", "rt_falls"))
    findings = [Finding(sentence) for sentence in _accuracy_at_ends(results)]
    findings += _trend(errors, "the error rate", "percentage points", lambda x: 100 * x)
    findings += _trend(sensitivity, "sensitivity to the evidence", "log-odds per SD")
    findings += _trend(rt, "reaction time", "percent", lambda x: 100 * np.expm1(x))
    verdicts = {errors["verdict"], sensitivity["verdict"]} - {NOT_APPLICABLE}
    if SUPPORTED in verdicts:
        in_short = PARTLY if NOT_SUPPORTED in verdicts else YES
    else:
        in_short = UNKNOWN if INCONCLUSIVE in verdicts else NO if verdicts else NOT_TESTED
    if not verdicts:
        findings.append(Finding(errors["note"], sensitivity["note"]))
    return Answer("Do they improve?", in_short, findings, "improvement")


def _accuracy_at_ends(results: Results) -> Iterator[str]:
    if len(ends := results.panel("improvement", "b")):
        first, last = ends.set_index("series")["value"][["first", "last"]]
        n = f"{ends['window'].iloc[0]:,.0f}"
        yield f"Accuracy is {first:.0%} over the first {n} trials and {last:.0%} over the last {n}."


def _trend(
    claim: pd.Series, what: str, unit: str, convert: Callable[[float], float] = float
) -> Iterator[Finding]:
    if claim["verdict"] == NOT_APPLICABLE:
        return
    value, low, high = map(convert, claim[["statistic", "low", "high"]])
    if claim["verdict"] == SUPPORTED:
        low, high = sorted(np.sign(value) * np.array([low, high]))
        change = f"{what.capitalize()} {'rises' if value > 0 else 'falls'} by {rounded(abs(value))}"
    else:
        expected = "fall" if claim["smallest_effect"] < 0 else "rise"
        change = f"There is no reliable {expected} in {what}. It changes by "
        change += rounded(value, signed=True)
    doubt = uncertainty(low, high, claim["p_adjusted"])
    span = "along a trend fitted from the first trial to the last"
    note = _SIZE_IN_NOTE.sub(
        lambda size: f"{size[1]} {rounded(convert(float(size[2])), signed=True)} {unit}",
        _small_print(claim),
    )
    yield Finding(f"{change} {unit} {span}{doubt}.", note)


def weights(results: Results) -> Answer:
    """How the weights change is told only if they reliably do."""
    claim = results.claim("weights_change")
    size = f"{rounded(claim['statistic'])} log-odds{_uncertainty(claim)}"
    shared = ", in a way that the participants share," * claim["measure"].startswith("shared")
    findings = _by_verdict(
        claim,
        f"The weights change{shared} by enough to shift a typical choice by {size}.",
        f"There is no reliable slow change in the weights. Its estimated size is {size}.",
    )
    if claim["verdict"] == SUPPORTED:
        note = "These are means from the regressions in the figure, and no test of their own."
        findings += [Finding(sentence, note) for sentence in _weights_at_ends(results)]
        shapes = results["claims"].set_index("claim").loc[_SHAPE_CLAIMS]
        findings += [
            Finding(
                f"{row['statement'].rstrip('.')} (corrected {p_text(row['p_adjusted'])}).",
                _small_print(row),
            )
            for _, row in shapes[shapes["verdict"] == SUPPORTED].iterrows()
        ]
    question = "Do the weights change, and how?"
    return Answer(question, _IN_SHORT[claim["verdict"]], findings, "weights")


def _weights_at_ends(results: Results) -> Iterator[str]:
    rows, dataset = results.panel("weights", "b"), results.dataset
    if rows.empty:
        return
    ends = rows.pivot(index="position", columns="series", values="value").dropna()
    if dataset.cues or dataset.may_be_cues:
        ends["name"] = [f"the weight of {dataset.evidence_names[int(x) - 1]}" for x in ends.index]
        change = (ends["last"] - ends["first"]).abs()
        largest = (change * dataset.evidence_scale[ends.index.astype(int) - 1]).nlargest(
            _MOST_LISTED
        )
        moves = ends[ends.index.isin(largest.index)].set_index("name")
    else:
        noun = "click" if dataset.clicks else "sample"
        thirds = np.array_split(ends.index.astype(int), min(3, len(ends)))
        moves = pd.DataFrame(
            {_span(noun, x, dataset.samples): ends.loc[x].mean() for x in thirds}
        ).T
    each = listed(
        f"{name} {'goes ' * (name == moves.index[0])}from {rounded(row['first'])} to "
        f"{rounded(row['last'])}"
        for name, row in moves.iterrows()
    )
    n, unit = f"{rows['window'].iloc[0]:,.0f}", "click" if dataset.clicks else "unit"
    yield f"From the first {n} trials to the last {n}, {each}, in log-odds per {unit}."


def _span(noun: str, positions: pd.Index, samples: int) -> str:
    if len(positions) > 1:
        return f"the mean weight of {noun}s {positions[0]} to {positions[-1]}"
    return f"the weight of {noun} {positions[0]}" if samples > 1 else "the weight"


def feedback(results: Results) -> Answer:
    """From the test of error-driven learning."""
    claim = results.claim("error_driven_learning")
    rate = f"{rounded(claim['statistic'])} at a memory of {claim['memory']:.0f} trials"
    rate += _uncertainty(claim)
    findings = _by_verdict(
        claim,
        "Later choices follow the feedback that could not be foreseen, beyond drift and choice "
        f"history. The learning rate is {rate}.",
        "There is no reliable sign that later choices follow the feedback. The learning rate is "
        f"{rate}.",
    )
    return Answer("Does feedback drive it?", _IN_SHORT[claim["verdict"]], findings, "feedback")


def rule(results: Results) -> Answer | None:
    """A rule is named only if it is supported and no other predicts as well."""
    if not results.has("rules"):
        return None
    table = results["rules"]
    verdicts, best = set(table["verdict"]) - {NOT_APPLICABLE}, table["rule"][table["best"]]
    if SUPPORTED in verdicts:
        in_short = best.item() if len(best) == 1 else "No single rule"
    else:
        in_short = UNKNOWN if INCONCLUSIVE in verdicts else "None of these"
    sentences = rules_answer(table, results.claim("error_driven_learning")["verdict"])
    findings = list(map(Finding, sentences))
    if len(unsettled := table["rule"][table["converged"].isin([False])]):
        findings.append(Finding(f"The fit did not converge for {listed(unsettled)}.", warning=True))
    return Answer("By which rule?", in_short if verdicts else NOT_TESTED, findings, "rules")


def groups(results: Results) -> Answer | None:
    """Accuracy for each contrast, and every other quantity that differs reliably."""
    if not results.has("contrasts"):
        return None
    table, findings = results["contrasts"], []
    for (factor, contrast), rows in table.groupby(["factor", "contrast"], sort=False):
        tested, reliable = rows[rows["p"].notna()], rows[rows["p_adjusted"] < ALPHA]
        if len(reliable):
            clearest = reliable.nsmallest(_MOST_LISTED, "p_adjusted").sort_index()
            each = (f"{_name(row)}, by {_difference(row)}" for _, row in clearest.iterrows())
            found = f"a reliable difference in {listed(each)}."
            more = len(reliable) - len(clearest)
            found += f" The tables have {more} more." * bool(more)
        elif len(tested):
            found = f"no reliable difference in {'any of ' * (len(tested) > 1)}"
            found += f"the {counted(len(tested), 'measure')}."
        else:
            found = "nothing could be tested."
        unreliable = tested.drop(reliable.index)
        for _, row in unreliable[unreliable["quantity"] == ACCURACY].iterrows():
            found += f" The estimate for accuracy is {_difference(row)}."
        held = rows["held_equal"].iloc[0]
        notes = [f"Held equal: {held}." * bool(held), rows["note"].iloc[0]]
        if ((unreliable["quantity"] == ACCURACY) & (unreliable["p"] < ALPHA)).any():
            notes.append(f"The interval, unlike p, does not allow for {table['p'].count()} tests.")
        findings.append(Finding(f"{factor}, {contrast}: {found}", " ".join(filter(None, notes))))
    if (table["p_adjusted"] < ALPHA).any():
        in_short = YES
    else:
        in_short = "Not reliably" if table["p"].notna().any() else NOT_TESTED
    return Answer("Do the groups differ?", in_short, findings, "contrasts")


def _difference(row: pd.Series) -> str:
    _, scale, unit = _QUANTITIES.get(row["quantity"], ("", 1, ""))
    value, low, high = scale * row[["estimate", "low", "high"]].astype(float)
    return f"{rounded(value, signed=True)}{unit}{uncertainty(low, high, row['p_adjusted'])}"


def _name(row: pd.Series) -> str:
    return _QUANTITIES.get(row["quantity"], [row["quantity"]])[0]


def trust(results: Results) -> Answer:
    """What quality control and the fits have to report."""
    counts, claims = results["exclusions"], results["claims"]
    warnings = list(results["concerns"]["warning"])
    if len(fragile := claims["statement"][claims["rests_on_below_chance"]]):
        warnings.append(
            "Without the participants who have a stretch below chance, the evidence for these "
            f"claims loses half its size, or its reliability: {' '.join(fragile)}"
        )
    recorded, cut = counted(counts["recorded"].sum(), "recorded trial"), counts["cut"].sum()
    summary = f"Of {recorded}, {counts['scored'].sum():,} are scored"
    summary += f", and {cut:,} came after the trial limit." if cut else "."
    accuracy = counts["accuracy"][counts["left_out"] == ""].dropna()
    if len(accuracy):
        low, high = f"{accuracy.min():.0%}", f"{accuracy.max():.0%}"
        spread = f" on average, and runs from {low} to {high}" * (low != high)
        summary += f" Accuracy is {accuracy.mean():.0%}{spread}."
    checked = "The checks look for reversed codes, missed responses, side bias, guessing and "
    checked += "stretches below chance. They cannot see a fault in how the data were recorded."
    findings = [Finding(summary, checked)]
    if results.has("fits"):
        fits = results.fits
        unsettled = fits["model"][~fits["converged"]].value_counts(sort=False)
        if len(unsettled):
            which = listed(f"{count} of {model}" for model, count in unsettled.items())
            total = counted(len(fits), "final fit")
            warnings.append(f"{unsettled.sum()} of {total} did not converge: {which}.")
        else:
            findings.append(Finding(f"All {counted(len(fits), 'final fit')} ended as planned."))
    in_short = counted(len(warnings), "warning") if warnings else "No warnings"
    findings += [Finding(sentence, warning=True) for sentence in warnings]
    return Answer("Can the data be trusted?", in_short, findings, "data_quality")


def _by_verdict(claim: pd.Series, supported: str, otherwise: str) -> list[Finding]:
    if claim["verdict"] == NOT_APPLICABLE:
        return [Finding(claim["note"])]
    return [Finding(supported if claim["verdict"] == SUPPORTED else otherwise, _small_print(claim))]


def _uncertainty(claim: pd.Series) -> str:
    return uncertainty(claim["low"], claim["high"], claim["p_adjusted"])


def _small_print(claim: pd.Series) -> str:
    fragile = " It rests on participants who have a stretch below chance."
    return claim["note"] + fragile * bool(claim["rests_on_below_chance"])


QUESTIONS: list[Callable[[Results], Answer | None]] = [
    improvement,
    weights,
    feedback,
    rule,
    groups,
    trust,
]
