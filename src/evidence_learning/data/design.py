"""How an experiment was designed: what its evidence is, and what is compared."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evidence_learning.settings import Settings

Names = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
"""Columns of the user's file: one name, or a list of them."""


class Design(Settings, coerce_numbers_to_str=True):
    """The design of the experiment. Every name is that of a column in your file."""

    evidence: Literal["samples", "cues"] | None = None
    """`samples` follow one another in time, and `cues` have no order. `null` takes them for
    samples, and lets the data choose whether neighbouring ones have similar weights."""
    between: Names = Field(default_factory=list)
    """Factors with one level for each participant, such as patient or control."""
    within: Names = Field(default_factory=list)
    """Factors that change between a participant's sessions or blocks, such as drug or placebo."""
    covariates: Names = Field(default_factory=list)
    """Numbers with one value for each participant, such as age."""
    regressors: Names = Field(default_factory=list)
    """Further inputs to each choice, such as a block's prior. Every model gets them."""

    @model_validator(mode="after")
    def _has_each_factor_once(self) -> Self:
        for names in (self.factors, self.regressors):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"'{twice[0]}' is listed twice.")
        return self

    @property
    def factors(self) -> list[str]:
        """The columns that contrasts are made for."""
        return [*self.between, *self.within, *self.covariates]

    @property
    def columns(self) -> list[str]:
        """Every column that the design names."""
        return list(dict.fromkeys([*self.factors, *self.regressors]))
