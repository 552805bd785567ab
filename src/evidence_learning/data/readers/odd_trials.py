"""Signs that the rows are not what the layout takes them for."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd

from evidence_learning.data.columns import evidence_columns, is_error, net_evidence, side_of
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.refusals import if_real, refuse_trial
from evidence_learning.data.recording import Recording
from evidence_learning.errors import InputError

_ENOUGH_TRIALS = 20
"""Fewer can look odd by chance."""
_ENOUGH_ERRORS = 5
# Real RTs rise on about half of the steps. A clock that restarts with each block rises on most.
_MOST_RISING = 0.9
_SELDOM_ADJACENT = 0.1


def refuse_similar_names(recording: Recording, layout: Layout) -> None:
    """`P1` beside `p1` would count one person as two."""
    table, origin = recording
    seen: dict[str, str] = {}
    for label in [] if "similar_names" in layout.accept else table["participant"].unique():
        plain = re.sub(r"(?<!\d)[\s_-]+|[\s_-]+(?!\d)", "", label.casefold())
        if seen.setdefault(plain, label) != label:
            refuse_trial(
                table[table["participant"] == label],
                origin.columns["participant"],
                label,
                f"There is a participant '{seen[plain]}' too. If they are one person, spell them "
                f"alike, in the files or in data.prepare. {if_real('similar_names')}",
            )


def refuse_odd_trials(recording: Recording, layout: Layout) -> None:
    """Stop at the first oddity of the ordered trials that the layout does not accept."""
    if "unanswered" not in layout.accept:
        _refuse_unanswered(recording)
    if "rising_rt" not in layout.accept and "rt" in recording.trials:
        _refuse_rising_rt(recording)
    if "copies" not in layout.accept:
        _refuse_copies(recording.trials)


def _refuse_unanswered(recording: Recording) -> None:
    table, origin = recording
    table = table[table["valid"]] if "valid" in table else table
    if table["choice"].notna().all():
        return
    own = table["choice"].isna().groupby(table["participant"], sort=False)
    share = own.mean()[own.size() >= _ENOUGH_TRIALS]
    # Someone who never answered is left out by cleaning, by name, if there is anyone else.
    suspects = share[(share >= 0.5) & ((share < 1) | (share.min() == 1))]
    if len(suspects) <= len(share) / 2:
        # One person can time out that often. But other screens come between any two responses.
        answered = table["choice"].notna()
        in_a_row = (answered & answered.shift(fill_value=False))[answered]
        adjacent = in_a_row.groupby(table["participant"]).mean()
        suspects = suspects[adjacent.reindex(suspects.index) < _SELDOM_ADJACENT]
    for participant, part in suspects.items():
        first = table[(table["participant"] == participant) & table["choice"].isna()].iloc[0]
        column = origin.columns.get("choice") or origin.columns["correct"]
        raise InputError(
            f"{first['file']}, row {first['row']}, column '{column}': participant '{participant}' "
            f"has no response on {part:.0%} of the trials. If these rows are other screens, such "
            "as fixation or feedback, pick the trials with data.keep_rows. data.drop_rows can "
            f"leave a participant out. {if_real('unanswered')}"
        )


def _refuse_rising_rt(recording: Recording) -> None:
    table, origin = recording
    timed = table.loc[table["rt"].notna(), ["file", "participant", "rt"]]
    steps = timed["rt"].groupby(timed["participant"]).diff().dropna()
    own = (steps > 0).groupby(timed["participant"], sort=False)
    share = own.mean()[own.size() >= _ENOUGH_TRIALS]
    for participant in share.index[share > _MOST_RISING]:
        file = timed["file"][timed["participant"] == participant].iloc[0]
        raise InputError(
            f"{file}, column '{origin.columns.get('rt', 'rt')}': the RT of participant "
            f"'{participant}' rises from trial to trial. If it is the time on a clock, set "
            "data.columns.rt to another column or to false. If the rows are sorted by it, name "
            f"their order in data.columns.trial. {if_real('rising_rt')}"
        )


def _refuse_copies(table: pd.DataFrame) -> None:
    """Participants, files or sessions of which one repeats the other, for as long as both last."""
    content = table[[*filter(table.__contains__, ["choice", "rt"]), *evidence_columns(table)]]
    digests = pd.util.hash_pandas_object(content, index=False).to_numpy()
    for keys in (["participant"], ["participant", "file"], ["participant", "session"]):
        alike = defaultdict(list)
        for rows in table.groupby(keys).indices.values() if keys[-1] in table else []:
            if len(rows) >= _ENOUGH_TRIALS:
                alike[digests[rows[:_ENOUGH_TRIALS]].tobytes()].append(rows)
        for same_start in alike.values():
            # Neighbours in the order of their content are the most alike.
            same_start.sort(key=lambda rows: digests[rows].tobytes())
            for pair in pairwise(same_start):
                length = min(map(len, pair))
                one, other = sorted((rows[:length] for rows in pair), key=lambda rows: rows[0])
                if (digests[one] == digests[other]).all() and _is_personal(table.iloc[one]):
                    first, second = (_described(table.iloc[rows[0]]) for rows in (one, other))
                    raise InputError(
                        f"{second} repeats {length:,} trials of {first}, with the same stimuli "
                        "and responses. Remove the copy, or leave it out with data.drop_rows. "
                        + if_real("copies")
                    )


def _is_personal(trials: pd.DataFrame) -> bool:
    """Two people who saw the same stimuli may both be right, but share neither RTs nor slips."""
    if "rt" in trials and trials["rt"].nunique() >= _ENOUGH_TRIALS / 2:
        return True
    favoured = side_of(net_evidence(trials[evidence_columns(trials)].to_numpy()))
    slips = (is_error(trials) == 1) & (np.abs(trials["choice"] - favoured) == 1)
    return bool(slips.sum() >= _ENOUGH_ERRORS and trials["choice"].nunique() > 1)


def _described(trial: pd.Series) -> str:
    return f"participant '{trial['participant']}' ({trial['file']}, from row {trial['row']})"
