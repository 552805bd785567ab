"""How much data is accepted. The limits lie well above real use, and keep memory in bounds."""

from evidence_learning.errors import InputError

LIMITS = {
    "bytes": 2_000_000_000,
    "rows": 50_000_000,
    "values": 200_000_000,
    "columns": 20_000,
    "samples in a trial": 1_000,
    "trials of one participant": 1_000_000,
    "participants": 50_000,
}


def within_limit(source: object, what: str, count: int) -> None:
    """Refuse more of something than its limit allows."""
    if count > LIMITS[what]:
        raise InputError(
            f"{source}: {count:,} {what}, and the limit is {LIMITS[what]:,}. Check that this is "
            "the right file, or split the study or average neighbouring samples."
        )
