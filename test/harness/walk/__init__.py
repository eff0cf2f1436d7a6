# SPDX-License-Identifier: LGPL-2.1-or-later
"""A seeded random walk through lvwc's commands, stock LVM's, and kills. See docs/testing.md."""

from .moves import MOVES
from .walker import Walk

__all__ = ["MOVES", "Walk"]
