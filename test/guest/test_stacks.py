# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every kind of volume that can have a cache, and every kind of cachevol."""

import re
import signal
from dataclasses import dataclass

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    MIB,
    PLAIN,
    PMEM,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    tripwire,
    volumes,
    wait_until,
)
from harness.volumes import refused

DISKS = " ".join(PLAIN[:4])
EVERY_PV = " ".join([*PLAIN, *PMEM])
FAST = f"lvcreate -an -Zn -n fast -L 32M vg {PMEM[0]}"
TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
ARCHIVE = "/etc/lvm/archive"
LVS_FIELDS = "lv_name,lv_attr,segtype,lv_size,pool_lv,origin,devices"


@dataclass(frozen=True)
class Stack:
    make: str
    holder: str = "vg-data"
    written: str = DATA
    block_size: int = 4096


def simple(options):
    return Stack(f"lvcreate {options} -n data -L 48M vg {DISKS}")


STACKS = {
    "striped": simple("-i2"),
    "segments": Stack(
        f"lvcreate -n data -L 8M vg {PLAIN[0]}; lvextend -i2 -L +40M vg/data {PLAIN[1]} {PLAIN[2]}"
    ),
    "raid1": simple("--type raid1 -m1"),
    "raid5": simple("--type raid5 -i2"),
    "raid6": Stack(f"lvcreate --type raid6 -i3 -n data -L 48M vg {' '.join(PLAIN)}"),
    "raid10": simple("--type raid10 -i2 -m1"),
    "thin pool": Stack(
        f"lvcreate -T -L 48M vg/data {DISKS}; lvcreate -V 64M -n thin vg/data",
        holder="vg-data_tdata",
        written="/dev/vg/thin",
        block_size=512,
    ),
    "thin pool on raid1": Stack(
        f"""lvcreate --type raid1 -m1 -n data -L 48M vg {DISKS}
        lvconvert -y --type thin-pool vg/data {DISKS}; lvcreate -V 64M -n thin vg/data""",
        holder="vg-data_tdata",
        written="/dev/vg/thin",
        block_size=512,
    ),
    "snapshots": Stack(
        f"lvcreate -n data -L 48M vg {PLAIN[0]}; lvcreate -s -n snap -L 16M vg/data {PLAIN[1]}",
        holder="vg-data-real",
        block_size=512,
    ),
}
SAMPLE = {("raid1", True), ("thin pool", True), ("snapshots", False)}
CASES = [
    pytest.param(
        name,
        live,
        id=f"{name}-{'live' if live else 'inactive'}",
        marks=[] if (name, live) in SAMPLE else [pytest.mark.full],
    )
    for name in STACKS
    for live in (True, False)
]


def in_sync(guest):
    lines = guest.run(["dmsetup", "status", "--target", "raid"]).stdout
    return all(re.fullmatch("A+", health) for health in re.findall(r"raid\S+ \d+ (\S+)", lines))


def build(guest, make, fast=FAST, pvs=EVERY_PV):
    """Leaves the volume group inactive."""

    def run():
        guest.run(f"vgcreate vg {pvs}\n{fast}\n{make}")
        wait_until(lambda: in_sync(guest), "the RAID sets to be in sync", every=0.2)
        guest.run("vgchange -an vg")

    guest.template(make + fast + pvs, run)


def activate(guest, stack=STACKS["raid1"]):
    guest.stock("lvchange", "-ay", "vg/data", stack.written)


def deactivate(guest):
    guest.stock("vgchange", "-an", "vg")


def picture(guest):
    """All that stock LVM and the kernel show of the layout."""
    rows = volumes.lvs(guest, LVS_FIELDS, "vg")
    for row in rows:
        row["lv_attr"] = row["lv_attr"][:5] + row["lv_attr"][6:]  # who has it open varies
    suffixes = {name: device.uuid_suffix for name, device in dm.devices(guest).items()}
    return rows, dm.tables(guest), suffixes


@pytest.mark.parametrize(("name", "live"), CASES)
def test_attach_tune_reactivate_detach(guest, name, live):
    stack = STACKS[name]
    build(guest, stack.make)
    activate(guest, stack)
    plain = picture(guest)
    writer = Writer(guest, stack.written, 200, stride=2).fill()
    if live:
        writer.start()
    else:
        deactivate(guest)
    guest.lvwc(*ATTACH)
    guest.lvwc(*TUNE)
    if live:
        writer.wait_for(100)
        writer.verify()
        ours = picture(guest)
        dm.assert_settled(guest)
        deactivate(guest)
    dm.assert_none_mapped(guest)

    activate(guest, stack)
    assert not live or picture(guest) == ours, "stock maps the same metadata differently"
    table = dm.cache_table(guest, stack.holder)
    assert (table.mode, table.options) == ("p", {"high_watermark": 70})
    writer.verify()
    writer.fill()
    assert dm.cache_status(guest, stack.holder).used
    if live:
        writer.start()
    else:
        deactivate(guest)
    guest.lvwc(*DETACH)
    if not live:
        dm.assert_none_mapped(guest)
        activate(guest, stack)
    writer.verify()
    assert picture(guest) == plain
    assert in_sync(guest)
    dm.assert_settled(guest)
    volumes.assert_consistent(guest)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "raid5" else [pytest.mark.full]) for n in STACKS]
)
def test_the_same_layout_as_stock(guest, name):
    stack = STACKS[name]
    pictures = []
    for tool in ("lvm", "lvwc"):
        guest.reset()
        build(guest, stack.make)
        activate(guest, stack)
        # Under snapshots we keep the sector size, and stock does not.
        kept = ["--cachesettings", "block_size=512"] if name == "snapshots" else []
        guest.run([tool, *ATTACH, *(kept if tool == "lvm" else [])])
        pictures.append(picture(guest))
    assert pictures[1] == pictures[0]
    assert dm.cache_table(guest, stack.holder).block_size == stack.block_size


@pytest.mark.full
@pytest.mark.parametrize("name", ["raid1", "thin pool", "snapshots"])
def test_our_activation_of_layered_volumes(guest, name):
    stack = STACKS[name]
    build(guest, stack.make)
    guest.lvwc(*ATTACH)
    guest.lvwc("lvchange", "-ay", "vg/data")
    assert dm.is_cached(guest, stack.holder)
    assert "already" in guest.lvwc("lvchange", "-ay", "vg/data").stdout
    guest.lvwc("lvchange", "--refresh", "vg/data")
    guest.lvwc("lvchange", "-an", "vg/data")
    dm.assert_none_mapped(guest)


@pytest.mark.full
def test_a_snapshot_keeps_its_contents(guest):
    build(guest, STACKS["snapshots"].make)
    activate(guest)
    digest = "dd if=/dev/vg/snap bs=1M count=4 iflag=direct status=none | cksum"
    frozen = guest.run(digest).stdout
    writer = Writer(guest, DATA, 500).start()
    guest.lvwc(*ATTACH)
    writer.wait_for(100)
    guest.lvwc(*DETACH)
    writer.verify()
    assert guest.run(digest).stdout == frozen


@pytest.mark.full
def test_luks_on_top(guest):
    build(guest, simple("").make)
    activate(guest)
    guest.put("/tmp/key", "key")
    open_luks = f"cryptsetup open -d /tmp/key {DATA} secret"
    cheap = "--type luks1 --pbkdf-force-iterations 1000"
    guest.run(f"cryptsetup luksFormat -q {cheap} -d /tmp/key {DATA}; {open_luks}")
    writer = Writer(guest, "/dev/mapper/secret", 200, block_size=512).start()
    assert "LUKS" in guest.lvwc(*ATTACH, "--cachesettings", "block_size=4096", check=5).stderr
    guest.lvwc(*ATTACH)
    guest.lvwc(*TUNE)
    writer.wait_for(100)
    writer.stop()
    guest.run(f"cryptsetup close secret; lvchange -an vg/data; lvchange -ay vg/data; {open_luks}")
    writer.start()
    guest.lvwc(*DETACH)
    writer.verify()


@pytest.mark.parametrize(
    ("name", "plain", "cached"),
    [
        ("raid1", "data", "[data_wcorig]"),
        pytest.param("snapshots", "snap", "snap", marks=pytest.mark.full),
        pytest.param("thin pool", "data", "data", marks=pytest.mark.full),
    ],
)
def test_dmeventd_goes_on_monitoring(guest, name, plain, cached):
    build(guest, STACKS[name].make)
    watching = ("--config", "activation/monitoring=1")
    guest.stock("lvchange", "-ay", *watching, "vg/data")

    def watched():
        rows = volumes.lvs(guest, "lv_name,seg_monitor", "vg", *watching)
        return {row["lv_name"] for row in rows if row["seg_monitor"] == "monitored"}

    assert plain in watched()
    guest.lvwc(*ATTACH)
    assert cached in watched()
    guest.lvwc(*DETACH)
    assert plain in watched()


@pytest.mark.full
def test_a_pool_autoextends_during_the_drain(guest):
    build(
        guest,
        f"lvcreate -T -Zn -L 32M vg/data {SLOW}; lvcreate -V 128M -n thin vg/data",
        pvs=f"{SLOW} {PMEM[0]}",
    )
    guest.put(
        "/etc/lvm/lvmlocal.conf",
        "activation { monitoring = 1 thin_pool_autoextend_threshold = 70"
        " thin_pool_autoextend_percent = 50 }\n",
    )
    guest.lvwc(*ATTACH, "--cachesettings", "writeback_jobs=64")
    guest.stock("lvchange", "-ay", "vg/data", "vg/thin")
    writer = Writer(guest, "/dev/vg/thin", 1500, stride=2, pause=0.02).fill()
    guest.throttle(SLOW, 60)
    detach = guest.start(["lvwc", *DETACH])
    wait_until(lambda: dm.cache_status(guest, "vg-data_tdata").writeback, "writeback", every=0.2)
    filler = Writer(guest, "/dev/vg/thin", 14, block_size=MIB, offset=64 * MIB).fill()
    assert detach.running
    detach.wait(120)
    archives = [guest.read(f"{ARCHIVE}/{name}") for name in guest.listdir(ARCHIVE)]
    grown_while_cached = r'extent_count = 12\b[^{}]*type = "writecache"'
    assert any(re.search(grown_while_cached, text) for text in archives)
    size = guest.run(["blockdev", "--getsize64", "/dev/mapper/vg-data_tdata"]).stdout
    assert int(size) == 48 * MIB
    assert "writecache" not in guest.run(["dmsetup", "table"]).stdout
    writer.verify()
    filler.verify()
    dm.assert_settled(guest)


@pytest.mark.parametrize("live", [pytest.param(True, marks=pytest.mark.full), False])
def test_a_degraded_raid_origin_is_drained(guest, live):
    build(guest, STACKS["raid1"].make)
    guest.lvwc(*ATTACH)
    activate(guest)
    writer = Writer(guest, DATA, 300, stride=2).fill()
    deactivate(guest)
    guest.medium(PLAIN[1]).erase()
    if live:
        assert "degraded" in guest.lvwc("lvchange", "-ay", "vg/data").stderr
        writer.verify()
        writer.start()
    guest.lvwc(*DETACH)
    if not live:
        dm.assert_none_mapped(guest)
        activate(guest)
    writer.verify()
    assert volumes.layout(guest)["data"] == "raid1"
    dm.assert_settled(guest)


CACHEVOLS = {
    "striped": (f"lvcreate -an -Zn -i2 -n fast -L 32M vg {' '.join(PMEM)}", "p"),
    "raid1": (
        f"lvcreate --type raid1 -m1 -n fast -L 32M vg {' '.join(PMEM)}",
        "s",
    ),
}


@pytest.mark.parametrize("live", [True, pytest.param(False, marks=pytest.mark.full)])
@pytest.mark.parametrize("kind", CACHEVOLS)
def test_cachevols_that_stock_cannot_attach(guest, kind, live):
    fast, mode = CACHEVOLS[kind]
    build(guest, simple("").make, fast)
    activate(guest)
    before = volumes.layout(guest)
    writer = Writer(guest, DATA, 500).fill()
    if live:
        writer.start()
    else:
        deactivate(guest)
    assert ("ssd mode" in guest.lvwc(*ATTACH).stderr) == (mode == "s")
    guest.lvwc(*TUNE)
    writer.stop()
    deactivate(guest)
    dm.assert_none_mapped(guest)
    activate(guest)
    assert dm.cache_table(guest, "vg/data").mode == mode
    writer.verify()
    writer.fill()
    if live:
        writer.start()
    else:
        deactivate(guest)
    guest.lvwc(*DETACH)
    activate(guest)
    writer.verify()
    dm.assert_settled(guest, "vg/data")
    assert volumes.layout(guest) == before


def test_health_tells_of_a_lost_leg_until_the_cache_is_moved(guest):
    disk = FaultyDisk(guest, PLAIN[4])
    fast = f"lvcreate --type raid1 -m1 -n fast -L 32M vg {PMEM[0]} {disk.path}"
    build(guest, simple("").make, fast, f"{DISKS} {disk.path} {' '.join(PMEM)}")
    activate(guest)
    guest.lvwc(*ATTACH)
    assert "mirror" not in guest.lvwc("health", check=False).stdout
    disk.fail_writes()
    writer = Writer(guest, DATA, 100).fill()
    said = guest.lvwc("health", check=1).stdout
    assert "has lost 1 of its 2 legs" in said
    assert disk.path in said
    guest.lvwc("replace", "-y", "--cachedevice", PMEM[1], "vg/data")
    guest.lvwc("health")
    writer.verify()


def test_nothing_is_asked_before_a_check_that_needs_an_activation(guest):
    build(guest, f"{STACKS['raid1'].make}\nmkfs.ext4 -q -b 1024 {DATA}")
    attach = [word for word in ATTACH if word != "-y"]
    result = guest.lvwc(*attach, "--cachesettings=block_size=4096", pty=True, stdin="y\n", check=5)
    assert "ext4" in result.output
    assert "Erase" not in result.output
    dm.assert_none_mapped(guest)


@pytest.mark.full
def test_a_leg_that_was_split_off_the_cachevol_stays_active(guest):
    build(guest, simple("").make, CACHEVOLS["raid1"][0])
    guest.run("lvchange -ay vg/fast; lvconvert -y --splitmirrors 1 --trackchanges vg/fast")
    guest.run("lvchange -an vg/fast; lvchange -ay vg/fast_rimage_1")
    for test in (), ("--test",):
        assert "vg/fast_rimage_1 is active by itself" in refused(guest, *ATTACH, *test)


def test_a_mirrored_cache_outlives_one_device(guest):
    build(guest, simple("").make, CACHEVOLS["raid1"][0])
    guest.lvwc(*ATTACH)
    activate(guest)
    writer = Writer(guest, DATA, 300).fill()
    deactivate(guest)
    guest.medium(PMEM[0]).erase()
    guest.lvwc("lvconvert", "--splitcache", "--force", "-y", "vg/data")
    activate(guest)
    assert writer.verify() == 300


def test_an_unmirrored_cache_before_raid_is_warned_of(guest):
    build(guest, STACKS["raid1"].make)
    with volumes.unchanged(guest):
        assert "--cachemirrors 1" in guest.lvwc(*ATTACH, "--test").stderr


def test_what_cannot_have_a_cache_is_refused_with_the_reason(guest):
    build(
        guest,
        f"""{STACKS["snapshots"].make}
        lvcreate -T -L 16M vg/pool {DISKS}; lvcreate -V 16M -n thin vg/pool
        lvcreate --type mirror -m1 --mirrorlog core -an -Zn -n old -L 8M vg {DISKS}""",
    )
    reasons = {"snap": "snapshot", "thin": "its pool", "old": "mirror", "pool_tmeta": "hidden"}
    for lv, reason in reasons.items():
        assert reason in refused(guest, *ATTACH[:-1], f"vg/{lv}")


@pytest.mark.time_limit(900)
@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize("command", [ATTACH, DETACH], ids=["attach", "detach"])
def test_kills_while_a_raid_set_changes_layers(guest, command, every):
    def prepare():
        guest.reset()
        build(guest, STACKS["raid1"].make)
        activate(guest)
        if command == DETACH:
            guest.lvwc(*ATTACH)
        return Writer(guest, DATA, 16, stride=2).start()

    prepare()
    calls = tripwire.trace(guest, ["lvwc", *command])
    wanted = sorted(dm.devices(guest))
    changes = [call for call in calls if call.kind in ("suspend", "resume", "rename", "remove")]
    last_resume = [call for call in changes if call.kind == "resume"][-1]
    for call in changes if every else (last_resume,):
        print(f"killing before {call}")
        writer = prepare()
        tripwire.signal_before(guest, call, ["lvwc", *command]).expect(-signal.SIGKILL)
        running = [
            name
            for name, device in dm.devices(guest).items()
            if not device.suspended and " raid " in dm.table(guest, name)
        ]
        assert len(running) <= 1, "two copies of the RAID set are running"
        guest.lvwc(*command)
        writer.wait_for(20)
        writer.verify()
        dm.assert_settled(guest, *wanted)
        assert in_sync(guest)
