# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands under MAINTENANCE in lvwritecache(7), as they stand there."""

import re
from pathlib import Path

import pytest

from harness import DATA, MIB, PLAIN, Writer, dm, make_vg
from harness.remedies import recommended

PAGE = Path(__file__).parents[2] / "man/lvwritecache.7"
SMALLER = {
    "16g": "16m",
    "+100g": "+16m",
    "500g": "72m",
    "/dev/sdb": PLAIN[0],
    r"\-": "-",
    r"\(aq": "'",
}


def examples():
    section = re.search(r"^\.SH MAINTENANCE(.*?)^\.SH", PAGE.read_text(), re.M | re.S)[1]
    for theirs, ours in SMALLER.items():
        section = section.replace(theirs, ours)
    return [block.splitlines() for block in re.findall(r"^\.EX\n(.*?)^\.EE", section, re.M | re.S)]


@pytest.mark.full
def test_growing_shrinking_and_draining(guest):
    resize, grow, shrink, (drain, flush, resume) = examples()
    make_vg(guest, PLAIN[0], size="64M", mkfs="mkfs.ext4 -qb4096", cached="high_watermark=70")
    guest.run(f"e2fsck -fp {DATA}")
    said = guest.run("\n".join(resize + grow + shrink)).stdout
    guest.run(f"{recommended(said)[0]} -y; e2fsck -fn {DATA}")
    assert dm.cache_table(guest, "vg/data").sectors * 512 == 72 * MIB
    assert 15 < dm.cache_status(guest, "vg/data").total / 256 < 16

    writer = Writer(guest, DATA, 200).fill()
    guest.run(f"{drain}; {flush}")
    writer.fill()
    assert dm.cache_status(guest, "vg/data").used == 0
    guest.run(resume)
    writer.fill().verify()
    assert dm.cache_status(guest, "vg/data").used == 200
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}
