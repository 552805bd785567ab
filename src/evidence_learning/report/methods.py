"""`methods.md`: what was done, as a paragraph for a paper. It names only what ran."""

import re
from collections.abc import Iterator
from typing import Any

from evidence_learning.analysis.claims.verdicts import NOT_APPLICABLE
from evidence_learning.analysis.measures.feedback_trace import MEMORIES
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS
from evidence_learning.data.settings import CleaningSettings
from evidence_learning.models.rules import NONE
from evidence_learning.report.references import MODELS, REFERENCES, RULES
from evidence_learning.report.results import Results
from evidence_learning.report.wording import counted, listed

_PACKAGES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "snakemake": "Snakemake"}
_FITTING_PACKAGES = {"torch": "PyTorch", "numba": "Numba"}
_MOST_NAMED = 12


def methods(results: Results, cleaning: CleaningSettings, software: list[dict[str, Any]]) -> str:
    """`software` has what each job recorded of its own."""
    parts = [_data(results), _exclusions(results, cleaning), _tests(results)]
    parts += [_rules(results), _contrasts(results)]
    if results.has("fits"):
        parts += [_weights(results), _models(results), _theory(results)]
    parts.append(_software(software, fitted=results.has("fits")))
    paragraph = " ".join(sentence for part in parts for sentence in part)
    cited = sorted(reference for key, reference in REFERENCES.items() if key in paragraph)
    notice = ["**Simulated data: nothing here is evidence about people or animals.**"]
    blocks = ["# Methods", *notice * results.dataset.simulated, paragraph, "## References"]
    return "\n\n".join([*blocks, "\n".join(f"- {each}" for each in cited)]) + "\n"


def _literal(text: object) -> str:
    """A user's text, which Markdown must not read as markup."""
    # An underscore inside a word is no markup.
    markup = r"[\\`*\[\]<>&$|~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, r"\\\g<0>", " ".join(str(text).split()))


def _data(results: Results) -> Iterator[str]:
    dataset, people = results.dataset, results["trials"].groupby("participant", sort=False)
    lengths, source = people.size(), _literal(dataset.source.removeprefix("Data from ").rstrip("."))
    each = f"{lengths.min():,}" + f" to {lengths.max():,}" * (lengths.nunique() > 1)
    yield (
        f"We analysed the {'simulated ' * dataset.simulated}choices of "
        f"{counted(len(lengths), 'participant')} (source: {source}), with {each} "
        f"trials{' each' * (len(lengths) > 1)}."
    )
    for factor in dataset.design.between:
        sizes = people[factor].first().value_counts().sort_index()
        groups = listed(f"{_literal(level)} (n = {n})" for level, n in sizes.items())
        yield f"The levels of {_literal(factor)} were {groups}."
    noun = "cue" if dataset.cues else "click" if dataset.clicks else "sample"
    names = f" ({listed(map(_literal, dataset.evidence_names))})" * dataset.cues
    amount = "up to " * dataset.ragged + counted(dataset.samples, noun)
    yield f"The evidence was {amount} a trial{names}."
    if not dataset.feedback:
        yield "No trial had feedback."
    elif dataset.feedback_assumed:
        yield "Feedback was assumed to show the sign of each trial's summed evidence."


def _exclusions(results: Results, cleaning: CleaningSettings) -> Iterator[str]:
    counts = results["exclusions"]
    gone, kept = counts[counts["left_out"] != ""], counts[counts["left_out"] == ""]
    for reason, rows in gone.groupby("left_out"):
        names = f" ({listed(map(_literal, rows['participant']))})" * (len(rows) <= _MOST_NAMED)
        yield f"We excluded {counted(len(rows), 'further participant')}{names}: {reason}."
    if gone.empty:
        yield "No participant was excluded."
    if cut := kept["cut"].sum():
        yield (
            f"Only each participant's first {cleaning.max_trials:,} trials were kept, which "
            f"removed {counted(cut, 'trial')}."
        )
    unscored = {
        "invalid": "marked invalid",
        "no_response": "with no response",
        "slow": f"with a reaction time over {cleaning.rt_limit_sd or 0:g} SD above the "
        "participant's mean",
    }
    found = [f"{kept[x].sum():,} {words}" for x, words in unscored.items() if kept[x].any()]
    scored, trials = kept["scored"].sum(), results.dataset.trials
    if found:
        yield (
            f"Of {trials:,} trials, {scored:,} were scored. The others ({listed(found)}) kept "
            "their place in the sequence."
        )
    else:
        yield f"All {scored:,} trials were scored."
    if ties := kept["ties"].sum():
        yield f"Error rates leave out {counted(ties, 'tie')}."


def _tests(results: Results) -> Iterator[str]:
    claims, dataset = results["claims"], results.dataset
    tested = claims[claims["verdict"] != NOT_APPLICABLE]
    ran = set(tested["claim"])
    outcomes = {"errors_fall": "errors", "rt_falls": "log reaction times"}
    if regressed := [words for claim, words in outcomes.items() if claim in ran]:
        yield f"We regressed each participant's {listed(regressed)} on trial and difficulty."
    central = {
        "sensitivity_rises": "a linear trend in sensitivity to the evidence",
        "weights_change": "slow change in the weights (a score test on four cosines over trials, "
        "against sign flips of blocks of trials)",
        "error_driven_learning": "a dependence of later choices on the unforeseeable part of "
        f"earlier feedback (at memories of {listed(MEMORIES)} trials, corrected for taking the "
        "best)",
    }
    if asked := [words for claim, words in central.items() if claim in ran]:
        terms = [
            "choice history",
            "a drifting side bias",
            "lapses",
            "saturation",
            *map(_literal, dataset.design.regressors),
        ]
        yield (
            "Each participant's choices were fitted by ridge logistic regression with fixed "
            f"weights on the evidence, allowing for {listed(terms)}. We tested what this left "
            f"unexplained for {listed(asked)}."
        )
    if (tested["scope"] == "population").any():
        yield (
            "Group means are robust estimates across participants (Huber, 1964), weighted by "
            "precision, with Student's 95% intervals."
        )
    elif len(tested):
        yield (
            f"With fewer than {MIN_PARTICIPANTS} participants, effects are precision-weighted "
            "means that describe these participants only."
        )
    families = {
        "central": "on learning",
        "behaviour": "of the claims of Xiong et al. about behaviour",
        "models": "of their claims about models",
    }
    sizes = tested["family"][tested["p"].notna()].value_counts(sort=False)
    if len(sizes):
        within = listed(f"{counted(n, 'test')} {families[name]}" for name, n in sizes.items())
        yield (
            f"P values were corrected (Holm, 1979) within each family ({within}), at a level of "
            "0.05. A claim counted as not supported only if the data excluded the smallest effect "
            "of interest, for it or for a claim that it rests on."
        )


def _rules(results: Results) -> Iterator[str]:
    if not results.has("rules"):
        return
    rows = results["rules"].dropna(subset="gain")
    names = [RULES.get(x, f"our own rule {_literal(x)}") for x in rows["rule"] if x != NONE]
    if not names:
        return
    few = len(results.dataset.participants) < MIN_PARTICIPANTS
    yield (
        f"We compared no learning with {listed(names)}. A Kalman filter predicted each choice from "
        "the participant's earlier trials, with the rule as the mean step of a random walk of the "
        "weights (Ashwood et al., 2020). Its parameters were shared, and were fitted on "
        f"{'earlier trials' if few else 'other participants'}."
    )
    yield (
        "A rule was supported if it predicted reliably better than no learning, with a rate above "
        "0. One that uses feedback also needed a reliable dependence of later choices on feedback. "
        "The best rules were those that predicted not reliably worse than the top one. Any other "
        "rule was supported only if the top one was too, and both or neither used feedback."
    )


def _contrasts(results: Results) -> Iterator[str]:
    if not results.has("contrasts") or not results["contrasts"]["p"].count():
        return
    rows = results["contrasts"].dropna(subset="p")
    held = [
        f"{_literal(name)} for {_literal(factor)}"
        for factor, name in rows[["factor", "held_equal"]].drop_duplicates().to_numpy()
        if name
    ]
    quantities = "behaviour" + " and of the fitted parameters" * (rows["family"].nunique() > 1)
    yield (
        f"Effects of {listed(map(_literal, rows['factor'].unique()))} were tested on each "
        f"participant's measures of {quantities}"
        + (f", holding equal {listed(held)}." if held else ".")
    )
    yield (
        "Each p value is the larger of those from a t test with HC2 errors (MacKinnon & White, "
        "1985) and from a permutation test, and the family-wise error rate was controlled over "
        f"all {counted(len(rows), 'contrast')}, with half of it given to those of behaviour."
    )


def _weights(results: Results) -> Iterator[str]:
    window = int(results["windows"]["length"].iloc[0])
    yield (
        f"Weights were described by bias-reduced logistic regression (Firth, 1993) in windows of "
        f"{window:,} trials, and on every trial by a Gaussian random walk (Roy et al., 2021)."
    )


def _models(results: Results) -> Iterator[str]:
    fits, folds = results.fits, results.dataset.folds
    names = listed(MODELS.get(x, f"our own model {_literal(x)}") for x in fits["model"].unique())
    yield f"We fitted {names}."
    if folds.scheme == "blocks":
        scheme = (
            f"{folds.folds}-fold cross-validation on interleaved blocks of {folds.block} trials"
        )
    else:
        scheme = (
            f"forward validation, in which each of {folds.folds} consecutive parts from the third "
            "on was predicted from those before it"
        )
    yield f"Held-out negative log-likelihood came from {scheme}."
    if len(tuned := results.selection["model"].unique()):
        yield f"Inner folds chose the prior or stopping point of {listed(map(_literal, tuned))}."
    if pooled := list(results.by_model("population")):
        yield (
            f"The parameters of {listed(map(_literal, pooled))} were partially pooled across "
            "participants, within each fold, by Laplace EM (Lindstrom & Bates, 1990)."
        )
    failed = (fits["status"] == "failed").sum()
    if unsettled := (~fits["converged"]).sum() - failed:
        yield f"Of {len(fits):,} final fits, {unsettled:,} did not converge and stood as they were."
    if failed:
        scored = counted(len(results["scores"]), "participant")
        yield f"{counted(failed, 'final fit')} failed, and the comparison rests on {scored}."
    if not unsettled and not failed:
        yield f"All {len(fits):,} final fits met their stopping rule."


def _theory(results: Results) -> Iterator[str]:
    if results.has("theory_fits") and not results["theory_fits"]["simulated"].any():
        yield (
            "Learning curves were also fitted by the learning dynamics of a linear recurrent "
            "accumulator, an exponential curve and a static psychometric function."
        )


def _software(software: list[dict[str, Any]], *, fitted: bool) -> Iterator[str]:
    def versions(found: Iterator[str | None]) -> str:
        """A study that was run in several sittings may have used more than one."""
        return " or ".join(sorted(set(filter(None, found))))

    packages = [
        f"{title} {version}"
        for name, title in (_FITTING_PACKAGES | _PACKAGES if fitted else _PACKAGES).items()
        if (version := versions(each["packages"].get(name) for each in software))
    ]
    commit = versions(re.sub(r"(?<=^\w{10})\w+", "", each["commit"] or "") for each in software)
    yield (
        f"The analyses ran in evidence-learning {versions(each['version'] for each in software)}"
        f"{f' (commit {commit})' * bool(commit)} under Python "
        f"{versions(each['python'] for each in software)}, with {listed(packages)} "
        "(Mölder et al., 2021)."
    )
