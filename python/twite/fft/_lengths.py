"""Lengths that are quick to transform. They are SciPy's, so that a program keeps its results."""

import functools

from twite._arguments import count


def _odd_parts(limit: int, real: bool) -> list[int]:
    """The odd numbers up to `limit` that have only small factors."""
    parts = [1]
    for prime in (3, 5) if real else (3, 5, 7, 11):
        for part in parts:  # The loop goes on through the multiples that it adds.
            if part * prime <= limit:
                parts.append(part * prime)
    return parts


@functools.lru_cache(typed=True)
def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up with no prime factor above 11, or above 5 if `real`."""
    target = count("target", target, 0)
    if target == 0:
        return 0
    return min(odd << ((target - 1) // odd).bit_length() for odd in _odd_parts(2 * target, real))


@functools.lru_cache(typed=True)
def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest such length that is no more than `target`."""
    target = count("target", target, 0)
    if target == 0:
        return 0
    return max(odd << (target // odd).bit_length() - 1 for odd in _odd_parts(target, real))
