# SPDX-License-Identifier: LGPL-2.1-or-later
"""No order of our commands, stock's and kills loses a write. The moves are in harness/walk."""

import os

import pytest

from harness import Machine
from harness.walk import Walk

# Each release of Debian has seeds of its own: 1,000 steps between the two.
LONG_SEEDS = [int(Machine().debian) * 100 + number for number in range(5)]
WALKS = [(1, 30), *(pytest.param(seed, 100, marks=pytest.mark.full) for seed in LONG_SEEDS)]
if "LVWC_WALK" in os.environ:
    WALKS = [tuple(map(int, walk.split("-"))) for walk in os.environ["LVWC_WALK"].split()]


@pytest.mark.every_case
@pytest.mark.time_limit(3600)
@pytest.mark.parametrize(("seed", "steps"), WALKS)
def test_random_walk(guest, seed, steps):
    print(f"to replay: LVWC_WALK={seed}-{steps}")
    walk = Walk(guest, seed)
    while walk.steps < steps:
        walk.advance()
    walk.finish()

    print(f"{walk.done.total()} done, {walk.refused.total()} refused, {walk.killed.total()} killed")
    assert walk.killed.total() >= steps // 20
    assert walk.refused.total() <= steps // 5
    for tool in ("lvwc", "lvm"):
        worked = [move for move in walk.done if move.tool == tool]
        assert len(worked) >= min(3 + steps // 25, 7), f"too few moves of {tool} worked"
    for volume in walk.group.volumes:
        assert volume.writer.figures.acked > volume.writer.blocks + steps
