"""One made-up experiment, and its trials as various programs save them."""

import numpy as np
import pandas as pd


def experiment(people=2, trials=150, samples=1, seed=0):
    """The right trial table. One strength a trial is a signed coherence."""
    random = np.random.default_rng(seed)
    count = people * trials
    if samples == 1:
        evidence = random.choice([-32, -16, -8, -4, 4, 8, 16, 32], (count, 1)) / 100
        log_odds = 10 * evidence[:, 0]
    else:
        evidence = random.normal(size=(count, samples)).round(4)
        log_odds = evidence.sum(1)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"s{n + 1:02}" for n in range(people)], trials),
            "trial": np.tile(np.arange(1, trials + 1), people),
            "choice": 1.0 * (random.logistic(size=count) < log_odds),
            "target": 1.0 * (evidence.sum(1) > 0),
            "rt": random.integers(320, 1500, count) / 1000,
            **{f"x{n + 1}": evidence[:, n] for n in range(samples)},
        }
    )


def with_misses(truth):
    missed = truth["trial"] % 23 == 5
    return truth.assign(choice=truth["choice"].mask(missed), rt=truth["rt"].mask(missed))


def keys(sides, left, right, none=None):
    return sides.map({0: left, 1: right}).astype(object).where(sides.notna(), none)


def is_correct(truth):
    return (truth["choice"] == truth["target"]).astype(int)


def psychopy(truth, practice=0):
    """One participant: an instruction, a practice loop if any, and blocks of 50 trials."""
    number = truth["trial"].to_numpy() - 1
    shown = pd.DataFrame(
        {
            "coh": truth["x1"],
            "corrAns": keys(truth["target"], "z", "m"),
            "thisRow.t": 20 + 2.5 * number,
            "dots.started": 20.5 + 2.5 * number,
            "respond.keys": keys(truth["choice"], "z", "m", "None"),
            "respond.corr": is_correct(truth),
            "respond.rt": truth["rt"],
            "respond.duration": None,
        }
    )
    loops = {
        "blocks.thisRepN": 0,
        "blocks.thisTrialN": number // 50,
        "blocks.thisN": number // 50,
        "trials.thisRepN": number % 50 // 10,
        "trials.thisTrialN": number % 10,
        "trials.thisN": number % 50,
        "trials.thisIndex": number * 7 % 10,
    }
    parts = [
        pd.DataFrame({"start.keys": ["space"], "start.rt": [4.2]}),
        shown.tail(practice).assign(**{"practice.thisN": range(practice)}),
        shown.assign(**loops),
        pd.DataFrame({"goodbye.started": [999.5]}),
    ]
    about = {"session": "001", "date": "2025-03-04_10h15.22.101", "frameRate": 59.95}
    return pd.concat(parts).assign(participant=truth["participant"].iloc[0], **about)


def jspsych(truth):
    """A cross, the dots and a rating for each trial. Every screen repeats the trial's variables."""
    shared = pd.DataFrame(
        {
            "subject_id": truth["participant"],
            "coherence": truth["x1"].abs(),
            "coherent_direction": keys(truth["target"], 180, 0),
        }
    )
    plugin = "html-keyboard-response"
    rating = np.random.default_rng(1).integers(1, 5, len(truth))
    screens = [
        shared.assign(task="fixation", trial_type=plugin, stimulus="<p>+</p>"),
        shared.assign(
            task="dots",
            trial_type="rdk",
            response=keys(truth["choice"], "a", "l"),
            rt=1000 * truth["rt"],
            correct=is_correct(truth) == 1,
        ),
        shared.assign(task="confidence", trial_type=plugin, response=rating, rt=700 + rating),
    ]
    table = pd.concat(screens).sort_index(kind="stable")
    index = table.groupby("subject_id").cumcount().to_numpy()
    return table.assign(trial_index=index, time_elapsed=900 * index + 12)


def opensesame(truth):
    response, time = keys(truth["choice"], "q", "p", "None"), 1000 * truth["rt"].fillna(2)
    own = is_correct(truth).groupby(truth["participant"])
    return pd.DataFrame(
        {
            "acc": (100 * own.cumsum() / truth["trial"]).round(),
            "average_response_time": time.expanding().mean().round(),
            "correct": is_correct(truth),
            "correct_keyboard_response": is_correct(truth),
            "correct_response": keys(truth["target"], "q", "p"),
            "count_block_sequence": (truth["trial"] - 1) // 50,
            "count_logger": truth["trial"] - 1,
            "count_trial_sequence": truth["trial"] - 1,
            "live_row": (truth["trial"] - 1) % 50,
            "practice": "no",
            "response": response,
            "response_keyboard_response": response,
            "response_time": time,
            "response_time_keyboard_response": time,
            "subject_nr": truth["participant"],
            "subject_parity": keys(1.0 * (truth["participant"] == "s01"), "even", "odd"),
            "tilt": truth["x1"],
            "time_logger": 3000 * truth["trial"],
            "total_correct": own.cumsum(),
        }
    )


def gorilla(truth):
    shared = pd.DataFrame(
        {
            "Participant Private ID": truth["participant"],
            "Participant Public ID": "BLIND",
            "Trial Number": truth["trial"],
            "display": "task",
            "ANSWER": keys(truth["target"], "Fewer", "More"),
            "difference": truth["x1"],
        }
    )
    zones = [
        shared.assign(**{"Zone Type": "fixation", "Reaction Time": 499.8, "Correct": 0}),
        shared.assign(
            **{"Zone Type": "response_keyboard", "Reaction Time": 1000 * truth["rt"]},
            Response=keys(truth["choice"], "Fewer", "More"),
            Correct=is_correct(truth),
        ),
    ]
    parts = []
    for name, own in pd.concat(zones).sort_index(kind="stable").groupby("Participant Private ID"):
        ends = ({"Participant Private ID": [name], "Trial Number": x} for x in ("BEGIN", "END"))
        first, last = map(pd.DataFrame, ends)
        parts += [first, own, last]
    table = pd.concat(parts)
    return table.assign(**{"Event Index": range(1, len(table) + 1)})


def eprime(truth):
    return pd.DataFrame(
        {
            "ExperimentName": "motion",
            "Subject": truth["participant"],
            "Session": 1,
            "Age": keys(1.0 * (truth["participant"] == "s01"), 24, 31),
            "SessionDate": "03-04-2025",
            "Block": (truth["trial"] - 1) // 50 + 1,
            "Procedure[Block]": "BlockProc",
            "Trial": (truth["trial"] - 1) % 50 + 1,
            "Coherence": truth["x1"].abs(),
            "Direction": keys(truth["target"], "L", "R"),
            "Probe.ACC": is_correct(truth),
            "Probe.CRESP": keys(truth["target"], 1, 2),
            "Probe.OnsetTime": 2500 * truth["trial"],
            "Probe.RESP": keys(truth["choice"], 1, 2),
            "Probe.RT": 1000 * truth["rt"].fillna(0),
            "Probe.RTTime": 2500 * truth["trial"] + 1000 * truth["rt"].fillna(0),
            "TrialList": truth["trial"] * 7 % 8 + 1,
            "TrialList.Sample": truth["trial"],
        }
    )


def brain_lab(truth):
    """A contrast on one side only, and a wheel that turns by -1 for a choice of the right."""
    return pd.DataFrame(
        {
            "subject": truth["participant"],
            "contrastLeft": -truth["x1"].where(truth["x1"] < 0),
            "contrastRight": truth["x1"].where(truth["x1"] > 0),
            "choice": keys(truth["choice"], 1, -1, 0),
            "feedbackType": 2 * is_correct(truth) - 1,
            "probabilityLeft": np.where(truth["trial"] // 40 % 2, 0.8, 0.2),
            "rewardVolume": 1.5 * is_correct(truth),
            "stimOn_times": 4.0 * truth["trial"],
            "response_times": 4.0 * truth["trial"] + truth["rt"].fillna(3),
        }
    )
