"""What the scan's compiled loops have in common. `scan.py` gives the recurrence and the shapes.

The loops are compiled for one size of state. Each has a forward pass and an adjoint, which goes
back through the trials for the gradients. The same source runs on a CPU and a GPU.

Both passes begin with the same arguments. `members` [group, lane] gives each lane its row, and
`sources` each group its evidence. `marks` [group, trial] says where the `schedule` `applies` to any
of a group's rows. An `offset` or a `schedule` with one column is a constant.
"""

from typing import NamedTuple

KEPT, PACE, RESTORED = range(3)
"""The last axis of a schedule."""
NOTES = 4
ERROR, SLOPE, READ_OUT, UNPACED_ERROR = range(NOTES)
"""The third axis of `notes` [group, trial, note, lane], which the forward pass leaves for the
adjoint. The error, p - y, and its slope are multiplied by the pace."""


class Form(NamedTuple):
    """What the loops are compiled for."""

    samples: int
    lanes: int
    evidence_lanes: int
    """1 if a group shares one sequence."""
    scheduled: bool


class Layer(NamedTuple):
    """What a network's loops are also compiled for."""

    dimensions: int
    slots: int
    """Units in each lane."""
    learns: bool
