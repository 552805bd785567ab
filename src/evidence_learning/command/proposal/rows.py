"""Which rows are trials. Software also logs instructions, fixation screens and practice."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import (
    NO_RESPONSE,
    OTHER_SCREEN,
    PRACTICE,
    Named,
    is_bookkeeping,
    words,
)
from evidence_learning.command.proposal.table import Column, listed

_QUESTION = "Which rows are the trials to analyse?"
# Rows of a kind are trials if this share of them has one of the two responses.
_LEAST_ANSWERED = 0.2
_MOST_MISSED = 0.3
_FEWEST_OF_ANOTHER_TASK = 10


def propose_rows(draft: Draft, response: str) -> None:
    """Leave out the rows that their loop or their label shows to be something else."""
    _loops(draft, response)
    # A kind of screen can be split further by a later column, such as a phase.
    for name in [column.name for column in draft.table.named("screen")]:
        if name != response and draft.table[name].is_categorical:
            _screens(draft, draft.table[name], draft.table[response])
    for name in [column.name for column in draft.table]:
        if name != response and f"data.keep_rows.{name}" not in draft.settings:
            _practice(draft, draft.table[name])


def propose_remaining_rows(draft: Draft, response: str, has_evidence: NDArray) -> None:
    """Once the evidence is known: rows that lack it, and unlabelled screens that repeat it."""
    answered, evidence = draft.table[response].filled, draft.column("evidence")
    if (count := (answered & ~has_evidence).sum()) and evidence:
        key = f"data.drop_rows.{evidence.name}"
        why = f"leave out the {count:,} rows that have a response but no {evidence.name}"
        draft.decide(key, _QUESTION, [Candidate({key: [None]}, why, doubted=True)])
    # The reader skips the rows that have neither evidence nor a response.
    if has_evidence.any():
        draft.table = draft.table.only(has_evidence)
    if draft.table[response].filled.mean() > 1 - _MOST_MISSED:
        return
    for column in draft.unused():
        if column.is_categorical and column.filled.all() and not _follows_the_response(column):
            answered_share = pd.Series(draft.table[response].filled).groupby(column.text.to_numpy())
            shares = answered_share.mean()
            if shares.min() == 0 and shares[shares > 0].min() > 1 - _MOST_MISSED:
                kinds = [(list(shares.index[shares > 0]), "only these have responses")]
                kinds.append((list(shares.index), "the others are trials that were missed"))
                return _keep(draft, column, kinds)


def _follows_the_response(column: Column) -> bool:
    return is_bookkeeping(column.name) or any(column.named(role) for role in ("correct", "rt"))


def _loops(draft: Draft, response: str) -> None:
    """PsychoPy fills a loop's counter in just the rows of that loop."""
    table = draft.table
    answered = table[response].filled
    loops = [x for x in table if x.name.endswith(".thisN") and (x.filled & answered).any()]
    loops.sort(key=lambda loop: (bool(PRACTICE.search(loop.name)), -(loop.filled & answered).sum()))
    parts = {x.filled.tobytes(): x for x in reversed(loops) if not x.filled[answered].all()}
    options = [x for x in loops if x in parts.values()]
    if not options:
        innermost = min(loops, key=lambda loop: loop.filled.sum(), default=None)
        if innermost and not innermost.filled.all():
            why = f"the rows outside this loop have no {response}"
            draft.settle(f"data.drop_rows.{innermost.name}", [None], why)
            draft.table = table.only(innermost.filled)
        return
    none = {f"data.drop_rows.{loop.name}": [] for loop in options}  # type: ignore[var-annotated]
    candidates = [
        Candidate(
            none | {f"data.drop_rows.{loop.name}": [None]},
            f"only the {loop.filled.sum():,} rows of the loop {loop.name.removesuffix('.thisN')}",
        )
        for loop in options
    ]
    candidates.append(Candidate(none, "the rows of every loop"))
    place = draft.decide(next(iter(none)), _QUESTION, candidates) or 0
    if place < len(options):
        draft.table = table.only(options[place].filled)


def _screens(draft: Draft, screen: Column, response: Column) -> None:
    """jsPsych, Gorilla and the like write a row for every screen, and label its kind."""
    kinds = dict(list(response.codes.groupby(screen.text, sort=False)))
    counts = {kind: own[own != ""].value_counts() for kind, own in kinds.items()}
    tasks = [kind for kind, own in counts.items() if len(own) > 1]
    if not tasks:
        return
    tasks.sort(key=lambda kind: (bool(OTHER_SCREEN.search(kind)), -counts[kind].iloc[1]))

    def answered_like(task: str) -> list[str]:
        pair = counts[task].index[:2]
        return [kind for kind, own in kinds.items() if own.isin(pair).mean() >= _LEAST_ANSWERED]

    trials = answered_like(tasks[0]) or tasks[:1]
    main = [kind for kind in trials if not (PRACTICE.search(kind) or OTHER_SCREEN.search(kind))]
    responses = f"{response.name} is {' or '.join(sorted(counts[tasks[0]].index[:2]))}"
    options = [(trials, f"the rows in which {responses}")]
    if main and main != trials:
        options.insert(0, (main, f"without {listed(x for x in trials if x not in main)}"))
    if late := [kind for kind in kinds if kind not in trials and NO_RESPONSE.match(kind.lower())]:
        options.insert(0, (options[0][0] + late, f"if each {listed(late)} is a missed trial"))
    for task in tasks:
        is_rival = counts[task].iloc[:2].sum() >= max(
            _FEWEST_OF_ANOTHER_TASK, counts[task].sum() / 4
        )
        if (
            is_rival
            and not OTHER_SCREEN.search(task)
            and not any(task in kept for kept, _ in options)
        ):
            options.append(([task], f"its responses are {listed(counts[task].index)}"))
    if len(options) > 1 or len(trials) < len(kinds):
        _keep(draft, screen, options)


def _practice(draft: Draft, column: Column) -> None:
    """People learn in practice too, so only the user can say whether it counts."""
    if not column.is_categorical or is_bookkeeping(column.name) or "." in column.name:
        return
    kinds = list(column.text.unique())
    if words(column.name)[-1:] in (["practice"], ["warmup"]) and len(kinds) == 2:
        main = list(column.text[column.codes.isin(["0", ""])].unique())
    elif any(column.named(role) >= Named.CLEARLY for role in ("participant", "evidence")):
        return
    else:
        main = [kind for kind in kinds if not PRACTICE.match(kind)]
    if main and main != kinds:
        _keep(draft, column, [(main, "without the practice"), (kinds, "with the practice")])


def _keep(draft: Draft, column: Column, options: list[tuple[list[str], str]]) -> None:
    key = f"data.keep_rows.{column.name}"
    rows = [np.asarray(column.text.isin(kinds)) for kinds, _ in options]
    candidates = [
        Candidate({key: [kind or None for kind in kinds]}, f"{own.sum():,} rows: {why}")
        for (kinds, why), own in zip(options, rows, strict=True)
    ]
    draft.table = draft.table.only(rows[draft.decide(key, _QUESTION, candidates) or 0])
