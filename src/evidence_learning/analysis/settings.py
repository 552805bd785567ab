"""Settings of the analyses behind the figures."""

from pydantic import Field

from evidence_learning.settings import Settings


class AnalysisSettings(Settings):
    """Windows over trials. None is longer than half of the median participant's trials."""

    curve_window: int | None = Field(default=None, ge=10)
    """Trials in the sliding window for errors and RT. `null` takes about a tenth of the median
    participant's trials, or up to a third if that is needed to hold 1,000 of the group's."""
    kernel_window: int | None = Field(default=None, ge=10)
    """Trials in each regression window, and in "the first" and "the last" trials. `null` takes
    about an eighth of the median participant's trials, within 40 to 100, and at least a twentieth
    of them and 5 per sample position."""

    def curve_length(self, trials: int, participants: int) -> int:
        """The sliding window, given the median participant's number of trials."""
        usual = max(10, trials // 10, min(1000 // participants, trials // 3)) // 10 * 10
        return min(self.curve_window or usual, trials // 2)

    def kernel_length(self, trials: int, samples: int) -> int:
        """The regression window, given the median participant's number of trials."""
        usual = max(40, min(100, trials // 80 * 10), trials // 200 * 10, 5 * samples)
        return min(self.kernel_window or usual, trials // 2)
