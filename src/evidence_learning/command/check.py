"""`evidence-learning check`: how the data are read, and what looks wrong with them."""

from pathlib import Path

import pandas as pd

from evidence_learning.analysis.measures.quality import concerns, quality
from evidence_learning.command.as_read import (
    choices_by_cue,
    choices_by_evidence,
    first_trials,
    mapping_doubts,
)
from evidence_learning.command.proposal.table import listed
from evidence_learning.config import Config
from evidence_learning.config_files import read_config
from evidence_learning.data.readers.files import data_files
from evidence_learning.errors import InputError
from evidence_learning.locations import packaged
from evidence_learning.study import Study

_SHOWN = ["participant", "recorded", "invalid", "no_response", "slow", "scored", "accuracy"]


def check(file: str | None, config_files: list[str], usual_config: Path) -> int:
    """Report on a data file or on a config's data. Bad input raises an error."""
    config_files = list(map(packaged, config_files))
    if file is None or file.lower().endswith((".yaml", ".yml")):
        named = [packaged(file)] if file else []
        config = Config.from_files([*config_files, *named] or [str(usual_config)], {})
    else:
        if not config_files and _describes(usual_config, file):
            print(f"Reading it as {usual_config} says.")
            config_files = [str(usual_config)]
        config = Config.from_files(config_files, {"study": "check", "data": {"path": file}})
    print(_report(Study.from_config(config)))
    return 0


def _describes(config: Path, file: str) -> bool:
    """Whether a config is about this file, alone or among others."""
    try:
        own = data_files(read_config(config)["data"]["path"])
    except (InputError, LookupError, TypeError):
        return False
    return set(map(Path.resolve, data_files(file))) <= set(map(Path.resolve, own))


def _report(study: Study) -> str:
    trials, exclusions, dataset = study.trials, study.exclusions, study.dataset
    lines = [
        f"{dataset.source}{' (simulated)' * dataset.simulated}",
        f"Participants: {len(dataset.participants)}. Scored trials: {exclusions['scored'].sum():,} "
        f"of {exclusions['recorded'].sum():,}. Samples in a trial: "
        f"{'up to ' * dataset.ragged}{dataset.samples}.",
    ]
    lines += _origins(study)
    names = dataset.evidence_names
    lines += ["", "The first trials, as read:", _shown(first_trials(trials, names), "{:.4g}"), ""]
    if dataset.cues or dataset.may_be_cues:
        lines += ["Choices by each cue's level:", _shown(choices_by_cue(trials, names)), ""]
        lines += ["Choices by the cues as the task weighs them, in SDs:"]
    else:
        lines += ["Choices by the summed evidence:"]
    lines += [_shown(choices_by_evidence(trials))]
    measured = quality(trials)
    table = exclusions[_SHOWN].merge(measured[["participant", "side_bias"]], how="left")
    lines += ["", _shown(table), ""]
    lines += [
        f"Model {name} is left out. {reason}" for name, reason in study.lineup.left_out.items()
    ]
    found = mapping_doubts(trials, measured, dataset)
    found += concerns(trials, measured, exclusions)
    lines += [f"Warning. {concern}" for concern in found] or ["No warnings."]
    return "\n".join(lines)


def _origins(study: Study) -> list[str]:
    """Where each role comes from, and what was passed over."""
    origin, dataset = study.origin, study.dataset
    roles = {role: f"from {name}" for role, name in origin.columns.items()}
    if roles:
        if not ("target" in roles or "correct" in roles or dataset.cues):
            roles["target"] = "is the sign of the summed evidence"
        roles.setdefault("trial", "is the order of the rows")
        if dataset.feedback_assumed:
            roles["feedback"] = "is assumed on every trial. Declare data.feedback"
        elif dataset.feedback and study.config.data.feedback is None:
            roles["feedback"] = (
                "is taken as given. If people were not told, set data.feedback: false"
            )
    lines = [""] * bool(roles) + [f"{role:<12} {source}" for role, source in roles.items()]
    if unused := origin.unused:
        lines.append(f"Not used: {listed(unused, 30)}")
    if dataset.skipped_rows:
        lines.append(f"Rows skipped as not being trials: {dataset.skipped_rows:,}")
    return lines + [f"File {x} is left out: {why}" for x, why in origin.left_out_files.items()]


def _shown(table: pd.DataFrame, number: str = "{:.3f}") -> str:
    return table.to_string(index=False, float_format=number.format, na_rep="")
