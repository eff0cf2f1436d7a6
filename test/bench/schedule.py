# SPDX-License-Identifier: LGPL-2.1-or-later
"""How often and how long an experiment measures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Schedule:
    rounds: int
    stretch: float
    """Multiplies the length of each timed load."""

    def alternate(self, rivals: Iterable[T], factor: int = 1) -> Iterator[T]:
        """Each rival once a round. Every round starts with the next, so drift favours none."""
        order = list(rivals)
        for _ in range(self.rounds * factor):
            yield from order
            order.append(order.pop(0))

    def seconds(self, usual: float) -> int:
        return max(1, round(usual * self.stretch))
