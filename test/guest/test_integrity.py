# SPDX-License-Identifier: LGPL-2.1-or-later
"""RAID with integrity as an origin, which LVM has from 2.03.21."""

import signal

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    MIB,
    PLAIN,
    PMEM,
    HarnessError,
    Machine,
    Writer,
    dm,
    grub,
    tripwire,
    volumes,
)
from harness.remedies import recommended

pytestmark = [pytest.mark.own_system, pytest.mark.machine(debian="13", kernel="6.12")]
full = pytest.mark.full

MIRROR = "--type raid1 -m1"
LAYOUTS = {
    "raid1": MIRROR,
    "raid5": "--type raid5 -i2",
    "bitmap": f"{MIRROR} --raidintegritymode bitmap --raidintegrityblocksize 4096",
}
SETTLE = """
    while [ "$(lvs -a --noheadings -o lv_name -S 'sync_percent>=0 && sync_percent<100' vg)" ]
    do sleep 0.2; done
"""


def build(guest, layout=MIRROR):
    disks = " ".join(PLAIN[:3])
    script = f"""
        vgcreate -q vg {disks} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L 32M vg {PMEM[0]}
        lvcreate -q {layout} --raidintegrity y -n data -L 16M vg {disks}
        {SETTLE}
        vgchange -q -an vg
    """
    guest.template(script, lambda: guest.run(script))
    guest.stock("lvchange", "-ay", "vg/data")


def mismatches(guest):
    """How often each leg has failed its checksums."""
    lines = guest.run(["dmsetup", "status", "--target", "integrity"]).stdout.splitlines()
    return [int(line.split()[4]) for line in sorted(lines)]


def picture(guest):
    suffixes = {name: device.uuid_suffix for name, device in dm.devices(guest).items()}
    return volumes.layout(guest), dm.tables(guest), suffixes


@pytest.mark.parametrize(
    ("name", "live"),
    [
        pytest.param(name, live, marks=[] if (name, live) == ("raid1", True) else full)
        for name in LAYOUTS
        for live in (True, False)
    ],
)
def test_attach_reactivate_and_detach(guest, name, live):
    build(guest, LAYOUTS[name])
    plain = picture(guest)
    writer = Writer(guest, DATA, 200, stride=2).fill()

    def change(command):
        if live:
            writer.start()
        else:
            guest.stock("lvchange", "-an", "vg/data")
        guest.lvwc(*command)
        if not live:
            dm.assert_none_mapped(guest)
            guest.lvwc("lvchange", "-ay", "vg/data")
        writer.verify()
        dm.assert_settled(guest)

    change(ATTACH)
    ours = picture(guest)
    guest.run("lvchange -an vg/data; lvchange -ay vg/data")
    assert picture(guest) == ours, "stock maps the same metadata differently"
    writer.fill()
    assert dm.cache_status(guest, "vg/data").used
    change(DETACH)
    assert picture(guest) == plain
    assert set(mismatches(guest)) == {0}
    volumes.assert_consistent(guest)


@full
def test_the_same_layout_as_stock(guest):
    pictures = []
    for tool in ("lvm", "lvwc"):
        guest.reset()
        build(guest)
        guest.run([tool, *ATTACH])
        pictures.append(picture(guest))
    assert pictures[1] == pictures[0]


@full
@pytest.mark.parametrize("command", [DETACH, ("rescue", "-y", "vg/data")], ids=["detach", "rescue"])
def test_blocks_that_were_written_back_have_checksums(guest, command):
    build(guest, LAYOUTS["bitmap"])
    guest.lvwc(*ATTACH)
    writer = Writer(guest, DATA, 200, offset=MIB).fill()
    guest.stock("lvchange", "-an", "vg/data")
    guest.lvwc(*command)
    guest.lvwc(*DETACH)
    (row,) = volumes.lvs(guest, "devices", "vg/data_rimage_0_iorig")
    disk, extent = row["devices"].rstrip(")").split("(")
    guest.medium(disk).erase(MIB + int(extent) * 4 * MIB + MIB, 200 * 4096)
    guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()
    damaged, sound = mismatches(guest)
    assert damaged
    assert not sound


@full
@pytest.mark.time_limit(900)
@pytest.mark.parametrize("command", [ATTACH, DETACH], ids=["attach", "detach"])
def test_kills_while_the_set_changes_layers(guest, command):
    def prepare():
        guest.reset()
        build(guest)
        if command == DETACH:
            guest.lvwc(*ATTACH)
        return Writer(guest, DATA, 16, stride=2).start()

    prepare()
    calls = tripwire.trace(guest, ["lvwc", *command])
    wanted = sorted(dm.devices(guest))
    renames = [call for call in calls if call.kind == "rename"]
    resumes = [call for call in calls if call.kind == "resume"]
    for call in (resumes[-1], renames[len(renames) // 2]):
        writer = prepare()
        tripwire.signal_before(guest, call, ["lvwc", *command]).expect(-signal.SIGKILL)
        guest.lvwc(*command)
        writer.wait_for(20)
        writer.verify()
        dm.assert_settled(guest, *wanted)
        assert set(mismatches(guest)) == {0}


@full
def test_grub_reads_no_group_to_which_stock_has_added_integrity(guest):
    build(guest)
    with pytest.raises(HarnessError, match="unknown node 'data_rimage_0'"):
        grub.read(guest.medium(PLAIN[0]), "vg-data_rmeta_0")
    guest.stock("lvconvert", "-y", "--raidintegrity", "n", "vg/data")
    guest.lvwc(*ATTACH)
    assert "vg-data_wcorig_rmeta_0" in grub.assert_readable(guest)


@full
def test_an_older_lvm_opens_the_stack(guest, guest_pool):
    build(guest)
    guest.lvwc(*ATTACH)
    guest.run(f"seq 9000 | dd of={DATA} bs=64k iflag=fullblock conv=sync,fsync oflag=direct")
    assert dm.cache_status(guest, "vg/data").used
    guest.stock("lvchange", "-an", "vg/data")
    devices = guest.snapshot()

    older = guest_pool.take(Machine(debian="12", kernel="6.1"))
    older.restore(devices)
    read_back = f"seq 9000 >numbers; cmp -n $(wc -c <numbers) numbers {DATA}"
    older.run(f"vgck vg; lvchange -ay vg/data; {read_back}")
    assert dm.is_cached(older, "vg/data")
    older.lvwc(*DETACH)
    older.run(read_back)


@pytest.mark.machine(debian="12", kernel="6.1")
def test_an_older_lvm_gets_none_attached(guest):
    build(guest)
    message = volumes.refused(guest, *ATTACH)
    assert "needs LVM 2.03.21" in message
    (remedy,) = recommended(message)
    guest.run(remedy)
    guest.lvwc(*ATTACH)
