# SPDX-License-Identifier: LGPL-2.1-or-later
"""What lvwc says of the running kernel is true of it."""

import pytest

from harness import ATTACH, DATA


@pytest.mark.both_debians
def test_lvwc_warns_if_and_only_if_the_kernel_misreads(vg):
    def write(first, count):
        place = (f"seek={first}", f"count={count}")
        vg.run(["dd", "if=/dev/urandom", f"of={DATA}", "bs=4k", "oflag=direct", *place])

    def read(size):
        place = "skip=1M count=64K iflag=direct,skip_bytes,count_bytes"
        return vg.run(f"dd if={DATA} bs={size} {place} | cksum").stdout

    write(256, 16)
    warned = "returns wrong data" in vg.lvwc(*ATTACH).stderr
    write(256, 1)
    write(260, 1)
    assert warned == (read("4k") != read("64k"))
    assert ("wrong data" in vg.lvwc("health", check=int(warned)).stdout) == warned
