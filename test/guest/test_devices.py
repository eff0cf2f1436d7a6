# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc devices against ndctl, and what the probes see through layers."""

import shlex

import pytest

from harness import ATTACH, MIB, PLAIN, PMEM, SLOW, dm, make_vg, volumes
from harness.qemu import CMDLINE

UNARMED = ["-object", "memory-backend-ram,id=m,size=128M", "-device", "nvdimm,memdev=m,unarmed=on"]


def devices(guest):
    return {each["name"]: each for each in guest.lvwc("devices", "--json").json()["devices"]}


def kinds(device):
    return [problem["kind"] for problem in device["problems"]]


def run_the_fix(guest, device):
    guest.run(shlex.split(device["problems"][0]["command"]))


def assert_agrees_with_ndctl(guest):
    ours = devices(guest)
    regions = guest.run(["ndctl", "list", "-vRNDM"]).json()["regions"]
    assert len(ours) == len(regions) == 2
    for region in regions:
        (theirs,) = region["namespaces"]
        found, mode = ours[theirs["dev"]], theirs["mode"]
        assert found["region"] == region["dev"]
        assert found["device"] == (f"/dev/{theirs['blockdev']}" if mode != "devdax" else None)
        assert (found["mode"], found["size_bytes"]) == (mode, theirs["size"])
        assert found["numa_node"] == theirs.get("numa_node")
        assert found["persistence_domain"] == region["persistence_domain"]
        assert found["bad_blocks"] == theirs.get("badblock_count", 0)
        assert [dimm["name"] for dimm in found["dimms"]] == [m["dimm"] for m in region["mappings"]]
    return ours


@pytest.mark.parametrize("mode", ["raw", "sector", pytest.param("devdax", marks=pytest.mark.full)])
def test_each_mode_agrees_with_ndctl_and_its_fix_works(guest, mode):
    guest.pmem_mode(1, mode)
    found = assert_agrees_with_ndctl(guest)
    assert (found["namespace0.0"]["mode"], kinds(found["namespace0.0"])) == ("fsdax", [])
    slow = found["namespace1.0"]
    assert (slow["mode"], kinds(slow)) == (mode, ["mode"])
    assert slow["problems"][0]["erases_data"]

    text = guest.lvwc("devices").stdout
    assert f"{slow['problems'][0]['command']}\n" in text
    assert "erases data" in text
    shown = guest.run("lvwc devices", pty=True, env={"NO_COLOR": "1"}).stdout
    assert max(len(line) for line in shown.splitlines() if "ndctl" not in line) <= 80

    run_the_fix(guest, slow)
    fixed = devices(guest)["namespace1.0"]
    assert (fixed["mode"], kinds(fixed)) == ("fsdax", [])


def test_users_are_named_and_silent_hardware_is_unknown(cached):
    used, idle = devices(cached).values()
    assert (used["vgs"], used["caches"]) == (["vg"], ["vg/data"])
    assert (idle["vgs"], idle["caches"]) == ([], [])
    (dimm,) = used["dimms"]
    assert used["health"] == dimm["health"] == "unknown"
    assert dimm["life_used_percent"] is dimm["dirty_shutdowns"] is None

    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    result = cached.run([*as_nobody, "lvwc", "devices", "--json"])
    unprivileged = result.json()["devices"][0]
    assert (unprivileged["mode"], unprivileged["vgs"]) == ("fsdax", None)


def test_an_injected_bad_block_shows(guest):
    try:
        guest.run("echo '4096 3' >/sys/block/pmem1/badblocks")
        # ndctl lists the firmware's bad blocks only, and not those of the disk.
        good, bad = devices(guest).values()
        assert (good["bad_blocks"], bad["bad_blocks"]) == (0, 3)
        assert kinds(bad) == ["bad_blocks"]
        assert "3 bad sectors" in guest.lvwc("devices").stdout
    finally:
        guest.pmem_mode(1, "fsdax")


@pytest.mark.parametrize("name", ["namespace1.0", pytest.param("region1", marks=pytest.mark.full)])
def test_what_is_disabled_comes_with_the_command_that_enables_it(guest, name):
    guest.run(["ndctl", f"disable-{name.rstrip('01.')}", name])
    found = devices(guest)[name]
    run_the_fix(guest, found)
    assert (found["enabled"], found["mode"], found["vgs"]) == (False, None, None)
    assert kinds(found) == ["disabled"]
    assert devices(guest)["namespace1.0"]["device"] == PMEM[1]


@pytest.mark.full
def test_bad_blocks_are_followed_through_a_partition_and_a_mapping(guest):
    guest.run(f"""
        echo 'start=8M,size=128M' | sfdisk -q {PMEM[1]}
        udevadm settle
        dmsetup create upper --table '0 {100 * MIB // 512} linear {PMEM[1]}p1 {8 * MIB // 512}'
        vgcreate -q vg {SLOW} /dev/mapper/upper
        lvcreate -q -an -Zn -n fast -L 32M vg /dev/mapper/upper
        lvcreate -q -an -Zn -n data -L 64M vg {SLOW}
    """)
    first, end = (17 * MIB // 512, 49 * MIB // 512)
    try:
        for sector in (first - 1, end):
            guest.run(f"echo '{sector} 1' >/sys/block/pmem1/badblocks")
        assert devices(guest)["namespace1.0"]["vgs"] == ["vg"]
        assert "bad" not in guest.lvwc(*ATTACH, "--test").stderr
        guest.run(f"echo '{end - MIB // 512} 1' >/sys/block/pmem1/badblocks")
        assert "bad" in volumes.refused(guest, *ATTACH)
    finally:
        guest.take_down()
        guest.pmem_mode(1, "fsdax")


@pytest.mark.full
@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("modprobe zram; echo 64M >/sys/block/zram0/disksize; echo /dev/zram0", "RAM disk"),
        ("modprobe loop; truncate -s 64M /tmp/f; losetup -f --show /tmp/f", "file in memory"),
    ],
    ids=["zram", "tmpfs"],
)
def test_volatile_memory_is_seen_beneath_a_mapping(guest, script, word):
    try:
        device = guest.run(script).stdout.strip()
        guest.run(f"dmsetup create upper --table '0 {62 * MIB // 512} linear {device} 2048'")
        guest.run(f"""
            vgcreate --config devices/allow_mixed_block_sizes=1 vg {PLAIN[0]} /dev/mapper/upper
            lvcreate -q -an -Zn -n fast -L 32M vg /dev/mapper/upper
            lvcreate -q -an -Zn -n data -L 64M vg {PLAIN[0]}
        """)
        assert word in volumes.refused(guest, *ATTACH)
    finally:
        guest.take_down("[ ! -e /sys/block/zram0 ] || echo 1 >/sys/block/zram0/reset")


@pytest.mark.full
@pytest.mark.machine(nvdimms=[], qemu_args=["-append", f"{CMDLINE} memmap=128M!512M"])
def test_memmap_is_volatile(guest):
    assert "No NVDIMM" in guest.lvwc("devices").stdout
    guest.run("modprobe nd_e820; udevadm settle")
    (found,) = devices(guest).values()
    assert (found["volatile"], found["health"], kinds(found)) == (True, "unknown", ["volatile"])
    make_vg(guest, PLAIN[0], found["device"])
    assert "memmap=" in volumes.refused(guest, *ATTACH)
    guest.lvwc(*ATTACH, "--force")
    assert dm.cache_table(guest, "vg/data").mode == "p"


@pytest.mark.full
@pytest.mark.machine(nvdimms=[], qemu_args=UNARMED)
def test_an_unarmed_dimm_is_critical_and_volatile(guest):
    (found,) = devices(guest).values()
    assert (found["volatile"], found["health"]) == (True, "critical")
    assert kinds(found) == ["unarmed", "mode"]
    # The kernel makes it read-only, which an administrator can undo.
    guest.run(f"echo 0 >/sys/bus/nd/devices/{found['region']}/read_only")
    make_vg(guest, PLAIN[0], found["device"])
    assert "unarmed" in volumes.refused(guest, *ATTACH)
