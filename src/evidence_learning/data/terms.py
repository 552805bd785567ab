"""The names of the weights that are followed over trials."""

from evidence_learning.data.dataset import Dataset


def side_terms(dataset: Dataset) -> list[str]:
    """The side bias, the last choice and the last correct side. A user's own name comes first."""
    taken = {*dataset.evidence_names, *dataset.regressors}
    names = ["bias", "previous_choice", "previous_answer"]
    return [f"{name} (built in)" if name in taken else name for name in names]


def term_names(dataset: Dataset) -> list[str]:
    """Those of the evidence, the `side_terms`, and the regressors."""
    return [*dataset.evidence_names, *side_terms(dataset), *dataset.regressors]
