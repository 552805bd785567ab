"""Learners whose true weights are simulated, with none of the project's code."""

import numpy as np
import pandas as pd

RATES = {"delta": 0.1, "error_only": 0.06, "reinforce": 0.15, "hebbian": 0.08, "bayesian": 0.3}


def learners(rule, seed=0, people=20, trials=600, cues=4, rate=None, memory=50, noise=0.01):
    """`blind` people improve at their own pace without feedback. `noise` is a walk's step."""
    random = np.random.default_rng(seed)
    rate = RATES.get(rule, 0) if rate is None else rate
    task = np.linspace(1.5, 0.5, cues) / cues**0.5
    own = 0.6 * task + random.normal(0, 0.15, (people, cues))
    bias, pace = random.normal(0, 0.2, people), random.lognormal(np.log(trials / 4), 0.4, people)
    learned, doubt = np.zeros((people, cues)), np.tile(rate * np.eye(cues), (people, 1, 1))
    rows = []
    for trial in range(trials):
        x = random.normal(size=(people, cues))
        answer = 1.0 * (x @ task + random.normal(0, 0.4, people) > 0)
        practice = 1.5 * (rule == "blind") * np.outer(1 - np.exp(-trial / pace), task)
        p = 1 / (1 + np.exp(-((own + learned + practice) * x).sum(1) - bias))
        choice = 1.0 * (random.random(people) < p)
        signal = {
            "error_only": answer - choice,
            "reinforce": (choice == answer) * (choice - p),
            "hebbian": choice - 0.5,
        }.get(rule, answer - p)
        step = rate * x
        if rule == "bayesian":  # a full covariance, which the fitted rule only approximates
            kept = (1 - 1 / memory) * (np.linalg.inv(doubt) - np.eye(cues) / rate)
            gained = np.einsum("n,ni,nj->nij", p * (1 - p), x, x)
            doubt = np.linalg.inv(np.eye(cues) / rate + kept + gained)
            step = np.einsum("nij,nj->ni", doubt, x)
        learned = (1 - 1 / memory) * learned + signal[:, None] * step
        own = own + random.normal(0, noise, own.shape)
        rows.append(np.column_stack([x, choice, answer]))
    columns = [*(f"x{n + 1}" for n in range(cues)), "choice", "target"]
    return pd.DataFrame(np.stack(rows, 1).reshape(people * trials, -1), columns=columns).assign(
        participant=np.repeat([f"p{n}" for n in range(people)], trials),
        trial=np.tile(np.arange(1, trials + 1), people),
        simulated=True,
    )
