# SPDX-License-Identifier: LGPL-2.1-or-later
"""Everything on an inactive volume works on image files: no root, no device-mapper, no lvm."""

import json
import os
import random
import re
import resource
import shutil
import struct
import tempfile
from pathlib import Path

import installed
import pytest
from cache_image import COMMITTED, Cache
from lvm_image import KIB, MIB, Pv, Vg, make_vg

NOBODY = 65534
ORIGIN_SIZE = 16 * MIB
ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
DETACH = ("lvconvert", "--splitcache", "vg/data")
RESCUE = ("rescue", "vg/data")


@pytest.fixture
def folder():
    """Unlike tmp_path, another user can reach it."""
    with tempfile.TemporaryDirectory(prefix="lvwc-images-") as name:
        yield Path(name)


@pytest.fixture
def run(lvwc, folder):
    """Runs lvwc as an ordinary user who cannot start another process."""
    for built in (lvwc.program, *installed.folder("libdir").glob("liblvwc.so.[0-9]")):
        shutil.copy(built, folder)
    lvwc.program = folder / "lvwc"
    lvwc.env |= {"LD_LIBRARY_PATH": str(folder), "LVM_SYSTEM_DIR": str(folder), "PATH": ""}
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

    def forbid_children():
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))

    def run(vg, *args, check=0):
        for path in (folder, *folder.iterdir()) if user else ():
            os.chown(path, NOBODY, NOBODY)
        return lvwc(*args, on=vg, check=check, preexec_fn=forbid_children, **user)

    return run


def check(run, vg, code=0):
    return json.loads(run(vg, "check", "--json", "vg/data", check=code).stdout)


def refused(run, vg, *args):
    before = vg.fingerprint()
    message = run(vg, *args, check=5).stderr
    assert vg.fingerprint() == before
    return message


def random_blocks(count, block_size=4096):
    generator = random.Random(count)
    offsets = generator.sample(range(0, ORIGIN_SIZE, block_size), count)
    return {offset: generator.randbytes(block_size) for offset in offsets}


def dirty_vg(folder, **settings):
    vg = make_vg(folder, cached=settings, size=ORIGIN_SIZE)
    cache = Cache(vg)
    blocks = random_blocks(100, cache.block_size)
    cache.fill(blocks)
    return vg, cache, blocks


def assert_origin_holds(vg, blocks):
    """Those blocks, and zeros everywhere else."""
    wanted = bytearray(ORIGIN_SIZE)
    for offset, data in blocks.items():
        wanted[offset : offset + len(data)] = data
    name = "data_wcorig" if "data_wcorig" in vg.reload().lvs else "data"
    same = vg.read_lv(name, 0, ORIGIN_SIZE) == wanted
    assert same


def test_the_whole_life_of_a_cache(run, folder):
    vg = make_vg(folder, size=ORIGIN_SIZE)
    run(vg, *ATTACH, "--cachesettings", "high_watermark=70")
    assert check(run, vg)["state"] == "fresh"

    blocks = random_blocks(1000)
    cache = Cache(vg.reload())
    cache.fill(blocks)
    run(vg, "lvchange", "--cachesettings", "low_watermark=20", "vg/data")
    fields = "lv_name,writecache_high_watermark,writecache_low_watermark"
    assert run(vg, "lvs", "--noheadings", "-o", fields).stdout.split()[:3] == ["data", "70", "20"]
    assert "4096 4 high_watermark 70 low_watermark 20" in run(vg, "table", "vg/data").stdout

    before = vg.fingerprint()
    assert check(run, vg) == {
        "volume": "vg/data",
        "state": "sound",
        "damaged": False,
        "block_size": 4096,
        "total_blocks": cache.slots,
        "dirty_blocks": 1000,
        "free_blocks": cache.slots - 1000,
        "superseded_blocks": 0,
        "uncommitted_blocks": 0,
        "damaged_entries": 0,
        "unreadable_entries": 0,
        "dirty_bytes": 4096000,
        "problems": [],
    }
    assert "1000" in run(vg, "check", "/dev/vg/data").stdout
    run(vg, *RESCUE, "--test")
    assert vg.fingerprint() == before

    run(vg, *RESCUE)
    assert_origin_holds(vg, blocks)
    assert check(run, vg)["dirty_blocks"] == 0
    before = vg.fingerprint()
    assert not json.loads(run(vg, *RESCUE, "--json").stdout)["changed"]
    assert vg.fingerprint() == before

    run(vg, *DETACH)
    assert sorted(vg.read()["logical_volumes"]) == ["data", "fast"]
    assert_origin_holds(vg, blocks)


@pytest.mark.parametrize("command", [RESCUE, DETACH, (*DETACH, "--force", "-y")], ids=" ".join)
@pytest.mark.parametrize(
    "settings",
    [
        {"block_size": 512},
        {"writecache_setting_key": "start_sector", "writecache_setting_val": "64"},
    ],
    ids=["512", "start_sector"],
)
def test_dirty_blocks_reach_the_origin(run, folder, command, settings):
    vg, cache, blocks = dirty_vg(folder, **settings)
    sector = next(iter(blocks)) // 512
    cache.put(1, sector, b"older copy", sequence=0)
    cache.put(2, sector, b"never flushed", sequence=COMMITTED)
    run(vg, *command)
    assert_origin_holds(vg, blocks)


def test_striped_and_scattered_volumes(run, folder):
    vg = Vg([Pv(folder / f"{index}.img") for index in range(3)])
    vg.add_lv("fast", vg.allocate(8 * MIB, 2, 1, chunk=4 * KIB), vg.allocate(4 * MIB, 0))
    vg.add_lv("data", vg.allocate(4 * MIB, 1), vg.allocate(12 * MIB, 0, 2, 1, chunk=16 * KIB))
    vg.attach("data", "fast")
    blocks = random_blocks(2500)
    Cache(vg.commit()).fill(dict(sorted(blocks.items())))
    run(vg, *RESCUE)
    assert_origin_holds(vg, blocks)


def test_a_raid_origin_is_checked_but_never_written_leg_by_leg(run, folder):
    vg = Vg([Pv(folder / f"{index}.img") for index in range(3)])
    vg.raid1("data", ORIGIN_SIZE, 0, 1)
    vg.linear("fast", 8 * MIB, 2)
    vg.attach("data", "fast")
    Cache(vg.commit()).fill(random_blocks(10))
    assert check(run, vg)["dirty_blocks"] == 10
    assert "raid1" in refused(run, vg, *RESCUE)


def test_read_only_images_can_be_checked(run, folder):
    vg, _, _ = dirty_vg(folder)
    for pv in vg.pvs:
        pv.path.chmod(0o444)
    assert check(run, vg)["dirty_blocks"] == 100
    assert "Permission denied" in refused(run, vg, *RESCUE)


@pytest.mark.parametrize(
    ("offset", "data", "words"),
    [
        (0, b"XFSB", "magic"),
        (0, bytes(4), "magic"),
        (4, struct.pack("<I", 7), "version is 7"),
        (8, struct.pack("<I", 512), "block size is 512"),
        (16, struct.pack("<Q", 1 << 62), "room for"),
    ],
    ids=["overwritten", "half-formatted", "version", "block-size", "block-count"],
)
def test_a_damaged_superblock_is_named_and_nothing_is_written(run, folder, offset, data, words):
    vg, cache, _ = dirty_vg(folder)
    cache.write(offset, data)
    found = check(run, vg, 5)
    assert (found["state"], found["dirty_blocks"]) == ("damaged", None)
    for command in (("check", "vg/data"), RESCUE):
        assert re.search(f"superblock on vg/fast_cvol .*{words}", refused(run, vg, *command))
    for command in (DETACH, (*DETACH, "--force", "-y")):
        assert "superblock on vg/fast_cvol" in refused(run, vg, *command)

    run(vg, *DETACH, "--discard-cached-writes", "-y")
    assert_origin_holds(vg, {})
    assert "data_wcorig" not in vg.lvs


@pytest.mark.parametrize(
    ("sector", "words"), [(13, "block boundary"), (ORIGIN_SIZE // 512, "past the end")]
)
def test_a_damaged_entry_costs_itself_and_keeps_the_cache(run, folder, sector, words):
    vg, cache, blocks = dirty_vg(folder)
    cache.put(1, sector, b"stray")
    assert words in refused(run, vg, "check", "vg/data")
    assert check(run, vg, 5)["damaged_entries"] == 1

    fast = vg.fingerprint()[1]
    for command in (RESCUE, DETACH):
        message = run(vg, *command, check=5).stderr
        assert words in message
        assert "--discard-cached-writes" in message
    assert_origin_holds(vg, blocks)
    assert vg.fingerprint()[1] == fast

    run(vg, *RESCUE, "--discard-cached-writes", "-y")
    assert check(run, vg)["state"] == "fresh"
    assert_origin_holds(vg, blocks)


def test_a_copy_that_was_cut_short_gives_what_it_has(run, folder):
    vg, _, blocks = dirty_vg(folder)
    os.truncate(vg.pvs[1].path, vg.pvs[1].pe_start + 8 * MIB)
    assert "cut short" in refused(run, vg, "check", "vg/data")

    message = run(vg, *RESCUE, check=5).stderr
    for size, start in re.findall(r"(\d+) bytes for origin offset (\d+)", message):
        for offset in range(int(start), int(start) + int(size), 4096):
            del blocks[offset]
    assert len(blocks) == 51
    assert_origin_holds(vg, blocks)


def test_a_missing_image_is_named_if_it_matters(run, folder):
    vg = Vg([Pv(folder / f"{name}.img") for name in ("slow", "fast", "other")])
    vg.linear("data", ORIGIN_SIZE, 0)
    vg.linear("fast", 8 * MIB, 1)
    vg.linear("other", 8 * MIB, 2)
    vg.attach("data", "fast")
    blocks = random_blocks(10)
    Cache(vg.commit()).fill(blocks)
    slow, fast, other = vg.pvs

    for gone, vg.pvs in ((fast, [slow, other]), (slow, [fast, other])):
        assert gone.path.name in refused(run, vg, *RESCUE)
    assert check(run, vg)["dirty_blocks"] == 10
    vg.pvs = [slow, fast]
    run(vg, *RESCUE)
    assert_origin_holds(vg, blocks)


def test_a_volume_without_a_cache(run, folder):
    vg = make_vg(folder)
    for command in (("check", "vg/data"), RESCUE):
        assert "vg/data has no" in refused(run, vg, *command)
