"""How often the race between learning rules is wrong, and how well it recovers a rate.

    python benchmarks/rules.py OUT.csv COHORTS KIND...

A kind is `blind` or a rule of tests/known_rules.py, whose rate and memory then vary between
cohorts, or a .py file with a function `generate(seed)` that returns a trial table. Rows are added
to OUT.csv, and cohorts that it already has are skipped.
"""

import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from evidence_learning import Study

KNOWN = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "known_rules.py"))
COLUMNS = ["kind", "seed", "truth", "central", "false_support", "true_rate", "true_memory"]
FOUND = ["verdict", "best", "rate", "rate_low", "rate_high", "memory", "memory_low", "memory_high"]
COLUMNS += [*FOUND, "learning_share", "contenders", "hebbian_supported"]


def one_cohort(kind: str, seed: int) -> dict[str, object]:
    """The truth is a rule if the kind is named after one."""
    name = Path(kind).stem
    truth = name if name in KNOWN["RATES"] else "none"
    row: dict[str, object] = {"kind": Path(kind).name, "seed": seed, "truth": truth}
    if kind.endswith(".py"):
        trials = runpy.run_path(kind)["generate"](seed)
    else:
        random = np.random.default_rng([seed, 1])
        rate = KNOWN["RATES"].get(kind, 0) * 2 ** random.uniform(-1, 1)
        memory = 10 ** random.uniform(1, 2)
        trials = KNOWN["learners"](kind, seed, rate=rate, memory=memory)
        row |= {"true_rate": rate, "true_memory": memory}
    cues = "cues" in name or not kind.endswith(".py")
    study = Study(trials, models=[], design={"evidence": "cues" if cues else None})
    row |= {"central": study.feedback_verdict, "false_support": False}
    # Without the central verdict no feedback rule can be supported, so no race is needed to tell.
    if truth != "none" or kind == "blind" or study.feedback_verdict == "supported":
        table = study.rules().set_index("rule")
        supported = (table["uses_feedback"] & (table["verdict"] == "supported")).any()
        row["false_support"] = supported and not table.at[truth, "uses_feedback"]
        row |= table.loc[truth, [*FOUND, "learning_share"]].to_dict()
        row["hebbian_supported"] = table.at["hebbian", "verdict"] == "supported"
        row["contenders"] = " ".join(table.index[table["best"]])
    return row


def summary(own: pd.DataFrame) -> pd.Series:
    """One kind's counts, and the recovery among cohorts in which the rate is told from 0."""
    found = {"cohorts": len(own), "false_support": own["false_support"].sum()}
    if own["contenders"].notna().all():
        found["hebbian_supported"] = own["hebbian_supported"].sum()
        found |= {
            "among_best": own["best"].sum(),
            "alone": (own["contenders"] == own["truth"]).sum(),
        }
        found["supported"] = (own["verdict"] == "supported").sum()
    if len(told := own[(own["rate_low"] > 0) & own["true_rate"].notna()]) > 2:
        found["told_from_0"] = len(told)
        for x in ("rate", "memory"):
            true = told[f"true_{x}"]
            found[f"{x}_r"] = np.log(true).corr(np.log(told[x].clip(upper=600)))
            found[f"{x}_covered"] = true.between(told[f"{x}_low"], told[f"{x}_high"]).mean()
    return pd.Series(found, dtype=float)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    out, cohorts, kinds = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    if not out.exists():
        pd.DataFrame(columns=COLUMNS).to_csv(out, index=False)
    done = set(pd.read_csv(out).set_index(["kind", "seed"]).index)
    for seed in range(cohorts):
        for kind in kinds:
            if (Path(kind).name, seed) not in done:
                row = pd.DataFrame([one_cohort(kind, seed)], columns=COLUMNS)
                row.to_csv(out, mode="a", header=False, index=False)
    groups = pd.read_csv(out).groupby("kind", sort=False)
    print(pd.DataFrame({kind: summary(own) for kind, own in groups}).T.round(2).to_string())
