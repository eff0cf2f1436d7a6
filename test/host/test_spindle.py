# SPDX-License-Identifier: LGPL-2.1-or-later
"""The modelled rotating disk, on its own clock, and as QEMU's tools see it."""

import random
import subprocess

from harness import GIB, KIB, MIB
from harness.spindle import Mechanics, Request, Spindle


def rate(offsets, depth, length=4 * KIB):
    """Requests a second, if each end brings the next request."""
    mechanics, queue, end = Mechanics(16 * GIB), [], 0.0
    for offset in offsets:
        queue.append(Request(offset, length, end))
        if len(queue) == depth:
            _, end = mechanics.take(queue)
    return (len(offsets) - len(queue)) / end


def test_order_and_depth_decide_the_rate():
    scattered = [4 * KIB * block for block in random.Random(1).sample(range(4 * MIB), 2000)]
    # A mean seek of 8.8 ms and half a turn.
    assert 73 < rate(scattered, 1) < 81
    assert 140 < rate(scattered, 16) < 165
    assert rate(sorted(scattered), 16) > 2 * rate(scattered, 16)
    # A track in each turn.
    assert 175 < rate(range(0, GIB, MIB), 2, MIB) < 185


def test_it_stores_what_a_client_writes(tmp_path):
    (tmp_path / "disk").write_bytes(bytes(4 * MIB))
    with Spindle(tmp_path / "disk").client_end as end:
        image = f"driver=nbd,server.type=fd,server.str={end.fileno()}"
        argv = ["qemu-io", "--image-opts", image, "-c", "write -P 7 1M 8k", "-c", "read -P 7 1M 8k"]
        subprocess.run(argv, pass_fds=[end.fileno()], check=True, timeout=30)
    assert (tmp_path / "disk").read_bytes()[MIB - 1 :][
        : 8 * KIB + 2
    ] == b"\0" + b"\7" * 8192 + b"\0"
