# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc and stock LVM make the same thing, and each manages what the other made."""

import re

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, PMEM, SLOW, Writer, dm, make_vg, volumes

SETTINGS = "high_watermark=70 low_watermark=20 writeback_jobs=64 autocommit_time=500 max_age=90000"
FIELDS = (
    "lv_name,lv_attr,lv_size,pool_lv,origin,segtype,lv_layout,lv_role,lv_tags,seg_pe_ranges,"
    "lv_read_ahead,lv_kernel_read_ahead,cache_settings,writecache_block_size"
)
LAYOUTS = {
    "linear": f"""
        lvcreate -n data -L 64M --addtag kept vg {SLOW}
        lvcreate -an -Zn -n fast -L 32M vg {PMEM[0]}
    """,
    "striped and in pieces": f"""
        lvcreate -n data -i 2 -I 128k -L 32M vg {PLAIN[0]} {PLAIN[1]}
        lvextend -i 1 -L +32M vg/data {SLOW}
        lvcreate -an -Zn -n fast -L 32M vg {PMEM[0]}:0-3 {PMEM[1]}:8-11
    """,
    "ext4 on an ssd cache": f"""
        lvcreate -n data -L 64M vg {SLOW}; mkfs.ext4 -q -b 4096 {DATA}
        lvcreate -an -Zn -n fast -L 32M vg {PLAIN[0]}
    """,
}


def appearance(guest):
    """All that should be alike. The origin's own UUID is new, and so differs."""
    devices = dm.devices(guest)
    udev = "udevadm info -q property /dev/mapper/{} | grep -E '^DM_(UDEV_DIS|LV_|VG_)' | sort"
    return {
        "tables": dm.tables(guest),
        "uuids": {n: d.uuid_suffix if "wcorig" in n else d.uuid for n, d in devices.items()},
        "udev": {name: guest.run(udev.format(name)).stdout for name in devices},
        "links": guest.listdir("/dev/vg"),
        "lvs": volumes.lvs(guest, FIELDS),
    }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_same_result_as_stock(guest, layout):
    pvs = " ".join([SLOW, *PLAIN[:2], *PMEM])
    guest.run(f"vgcreate vg {pvs}\n{LAYOUTS[layout]}\nvgchange -an vg")
    blank = guest.snapshot()
    seen = {}
    for tool in (guest.stock, guest.lvwc):
        guest.restore(blank)
        guest.stock("lvchange", "-ay", "vg/data")
        tool(*ATTACH, "--cachesettings", SETTINGS)
        states = seen[tool] = [appearance(guest)]
        tool("lvchange", "-an", "vg/data")
        tool("lvchange", "-ay", "vg/data")
        states.append(appearance(guest))
        tool(*DETACH)
        states.append(appearance(guest))
        guest.take_down()
    for ours, theirs in zip(seen[guest.lvwc], seen[guest.stock], strict=True):
        for aspect in theirs:
            assert ours[aspect] == theirs[aspect]


@pytest.mark.both_debians
@pytest.mark.parametrize(("maker", "manager"), [("lvwc", "stock"), ("stock", "lvwc")])
def test_each_manages_what_the_other_attached(vg, maker, manager):
    make, manage = getattr(vg, maker), getattr(vg, manager)
    make(*ATTACH)
    volumes.assert_consistent(vg)
    writer = Writer(vg, DATA, 200).fill()

    manage("lvchange", "--cachesettings", "high_watermark=70 low_watermark=20", "vg/data")
    manage("lvchange", "-an", "vg/data")
    dm.assert_none_mapped(vg)
    manage("lvchange", "-ay", "vg/data")
    assert dm.cache_table(vg, "vg/data").options == {"high_watermark": 70, "low_watermark": 20}
    assert dm.cache_status(vg, "vg/data").used == 200
    writer.verify()

    manage(*DETACH)
    writer.verify()
    volumes.assert_consistent(vg)
    volumes.assert_detached(vg)
    for pv in (SLOW, PMEM[0]):
        checked = vg.stock("pvck", "--dump", "headers", pv)
        assert "CHECK" not in checked.output
        assert not checked.stderr


def test_the_archive_restores_the_state_before_a_change(guest):
    make_vg(guest, cached="high_watermark=70", active=False)
    guest.lvwc("lvchange", "--cachesettings", "high_watermark=80", "vg/data")
    newest = guest.listdir("/etc/lvm/archive")[-1]
    guest.stock("vgcfgrestore", "-f", f"/etc/lvm/archive/{newest}", "vg")
    guest.stock("lvchange", "-ay", "vg/data")
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}


@pytest.mark.time_limit(900)
@pytest.mark.parametrize("commits", [20, pytest.param(200, marks=pytest.mark.full)])
def test_commits_beside_stock_lose_no_update_as_the_ring_wraps(guest, commits):
    pvs = f"{PLAIN[0]} {PMEM[0]}"
    guest.run(f"""
        vgcreate --metadatasize 32k --dataalignment 4k --pvmetadatacopies 2 vg {pvs}
        lvcreate -an -Zn -n data -L 32M vg {PLAIN[0]}; lvcreate -an -Zn -n fast -L 8M vg {PMEM[0]}
        lvwc {" ".join(ATTACH)}
    """)
    ring = int(guest.run(f"pvs --noheadings --units b --nosuffix -o mda_size {PLAIN[0]}").stdout)
    first = volumes.seqno(guest)

    # With --devices, lvwc spends its time in the locked part, where a race would be.
    tune = f"lvwc lvchange --devices {pvs.replace(' ', ',')} vg/data --cachesettings"
    ours = guest.start(f"for n in $(seq {commits}); do {tune} writeback_jobs=$n; done; touch done")
    theirs = guest.start("""
        for ((n = 1; ; n++)); do
            vgchange -q --addtag t$n vg >&2; echo t$n; [ ! -e done ] || break
        done
    """)
    ours.wait(800)
    tags = theirs.wait().stdout.split()

    assert len(tags) > 1, "stock did not run at the same time"
    assert volumes.seqno(guest) == first + commits + len(tags)
    stored = guest.stock("vgs", "--noheadings", "-o", "vg_tags").stdout.strip()
    assert sorted(stored.split(",")) == sorted(tags)
    (row,) = volumes.lvs(guest, "cache_settings", "vg/data")
    assert row["cache_settings"] == f"writeback_jobs={commits}"
    volumes.assert_consistent(guest)
    headers = guest.stock("pvck", "--dump", "headers", PLAIN[0]).stdout
    text_size = int(re.search(r"raw_locn\[0\]\.size (\d+)", headers)[1])
    assert (commits + len(tags)) * text_size > ring, "the ring did not wrap"
