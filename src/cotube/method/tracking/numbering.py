"""The numbers in the `track` column."""

from collections.abc import Sequence
from itertools import count


def track_numbers(individuals: Sequence[str]) -> list[int]:
    """Number a video's tubes: by an individual's name where that is a number, and else from 0."""
    own = {name: int(name) for name in individuals if name.isdecimal()}
    taken = set(own.values())
    free = (number for number in count() if number not in taken)
    return [own.pop(name) if name in own else next(free) for name in individuals]
