"""What the labels of sessions say about their order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from natsort import natsorted

_NUMBER = r"((?:^-)?\d+(?:\.\d+)?)"
_DATES = {4: ["%d%m"], 6: ["%d%m%y", "%m%d%y"], 8: ["%d%m%Y", "%m%d%Y"]}
# 240328 and 240402 could be days in 2028 and 2002, but nobody's sessions lie so far apart.
_LONGEST_STUDY_DAYS = 3 * 365


@lru_cache(maxsize=1000)
def certain_order(labels: tuple[str, ...]) -> list[str] | None:
    """The labels from first to last, if there is only one way to understand them.

    They must differ in just one number, or not before a date that starts with the year.
    """
    dated = [re.match(r"(.*?)\d{4}-\d\d-\d\d", label) for label in labels]
    if all(dated) and len({match[1] for match in dated if match}) == 1:
        return natsorted(labels)
    pieces = [re.split(_NUMBER, label) for label in labels]
    if len({tuple(own[::2]) for own in pieces}) > 1:
        return None
    numbers = zip(*(own[1::2] for own in pieces), strict=True)
    varying = [same_place for same_place in numbers if len(set(same_place)) > 1]
    if len(varying) != 1 or len(set(map(float, varying[0]))) < len(labels):
        return None
    orders = {
        tuple(label for _, label in sorted(zip(values, labels, strict=True)))
        for values in _readings(varying[0])
    }
    return list(orders.pop()) if len(orders) == 1 else None


def _readings(numbers: tuple[str, ...]) -> Iterator[list]:
    """The numbers as amounts, as counts such as 1.9 and 1.10, and as any dates they could be."""
    yield list(map(float, numbers))
    if any("." in number for number in numbers):
        yield [tuple(map(int, number.split("."))) for number in numbers]
        forms, digits = ["%d.%m"], 0
    else:
        # A spreadsheet drops the 0 from 020424.
        digits = max(map(len, numbers))
        digits += digits in (5, 7)
        forms = _DATES.get(digits, [])
    for form in forms:
        with suppress(ValueError):
            year = "" if "y" in form.lower() else " 2000"  # a leap year
            days = [
                datetime.strptime(n.zfill(digits) + year, form + " %Y" * bool(year))
                for n in numbers
            ]
            if (max(days) - min(days)).days <= _LONGEST_STUDY_DAYS:
                yield days
