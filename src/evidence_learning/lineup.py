"""Which of a study's models apply to its data, and which of them the figures show."""

from typing import NamedTuple, Self

from evidence_learning.config import Config
from evidence_learning.data.dataset import Dataset
from evidence_learning.errors import InputError
from evidence_learning.models.registry import model_type


class Lineup(NamedTuple):
    """Models by name, in the config's order."""

    fitted: list[str]
    left_out: dict[str, str]
    """Why each model that does not apply to the data does not."""
    learner: str | None
    """The first model whose weights learn from feedback at freely varying rates, or else the first
    whose weights learn from it at all."""
    rate_profile: str
    """The learner's."""

    @classmethod
    def of(cls, config: Config, dataset: Dataset) -> Self:
        """From what each model declares."""
        types = {name: model_type(entry) for name, entry in config.entries.items()}
        left_out = {name: why for name, kind in types.items() if (why := kind.why_not(dataset))}
        fitted = [name for name in types if name not in left_out]
        if left_out and not fitted:
            name, reason = next(iter(left_out.items()))
            others = ", and neither does any other" * (len(left_out) > 1)
            raise InputError(f"Model '{name}' does not apply to these trials{others}. {reason}")
        learners = [x for x in fitted if types[x].needs_feedback and types[x].has_weights()]
        learner = min(learners, key=lambda x: types[x].rate_profile != "free", default=None)
        return cls(fitted, left_out, learner, types[learner].rate_profile if learner else "")
