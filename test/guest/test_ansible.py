# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Ansible modules on a real kernel, with real ansible-core in the guest."""

import pytest

from harness import dm, drain, mirrors, plays, volumes
from harness.machine import MIB, PLAIN, PMEM, SLOW
from harness.volumes import DATA, make_vg
from harness.writer import Writer

pytestmark = pytest.mark.machine(packages=["ansible-core"])

VOLUME = {"vg": "vg", "lv": "data"}
ATTACHED = {**VOLUME, "cache_devices": [PMEM[0]], "cache_size": "32m", "preset": "redo-log"}
RETUNED = {**ATTACHED, "preset": None, "settings": {"high_watermark": "70%", "max_age": "30s"}}
RESIZED = {**RETUNED, "cache_size": "64 MiB", "timeout": 120}


def writecache(guest, **arguments):
    return plays.call_module(guest, "writecache", **VOLUME | arguments)


def fsdax(guest, name="namespace1.0", **arguments):
    return plays.call_module(guest, "fsdax_namespace", name=name, **arguments)


def pmem_mode(guest):
    devices = guest.lvwc("devices", "--json").json()["devices"]
    return next(pmem["mode"] for pmem in devices if pmem["region"] == "region1")


@pytest.fixture
def bare(guest):
    """vg/data alone in its group, and blank pmem outside it."""
    guest.run(f"vgcreate -q vg {SLOW}; lvcreate -q -Zn -n data -L 512M vg")
    return guest


def test_each_change_happens_once_under_a_running_writer(bare):
    def twice(name, **arguments):
        return [plays.task(name, **arguments), plays.task(f"{name} again", **arguments)]

    tasks = [
        *twice("attach", **ATTACHED),
        *twice("retune", **RETUNED),
        *twice("resize", **RESIZED),
        plays.task("look", "writecache_info"),
        *twice("remove", **VOLUME, state="absent"),
    ]
    writer = Writer(bare, DATA, blocks=256, pause=0.05).start()
    results = plays.results(plays.play(bare, tasks=tasks))
    writer.wait_for(5)
    writer.verify()

    assert len(results) == len(tasks)
    changed = [name for name, (result,) in results.items() if result["changed"]]
    assert changed == ["attach", "retune", "resize", "remove"]
    assert results["attach"][0]["cache"]["settings"] == {"high_watermark": 10, "low_watermark": 5}
    (look,) = results["look"]
    (cache,) = look["caches"]
    expected = {**VOLUME, "mode": "pmem", "high_watermark": 70, "low_watermark": 45}
    assert expected.items() <= cache.items()
    assert cache["error"] is False
    assert cache["used_blocks"] > 0
    assert 56 * MIB < cache["total_blocks"] * cache["block_size"] <= 64 * MIB
    assert {pmem["device"]: pmem["caches"] for pmem in look["devices"]} == {
        PMEM[0]: ["vg/data"],
        PMEM[1]: [],
    }
    assert volumes.layout(bare) == {"data": "linear"}
    dm.assert_settled(bare, "vg/data")


def test_check_and_diff_show_the_change_and_write_nothing(cached):
    tasks = [plays.task("resize", **RESIZED), plays.task("remove", **VOLUME, state="absent")]
    with volumes.unchanged(cached):
        run = plays.play(cached, "--check", "--diff", tasks=tasks)
    assert plays.changes(run) == [2]
    for line in (
        f'-    "cache_size": {32 * MIB},',
        f'+    "cache_size": {64 * MIB},',
        '+        "max_age": 30000',
        '+    "cached": false',
    ):
        assert line in run.stdout.splitlines()


def test_missing_lvwc_gets_a_way_to_install_it(guest):
    program = guest.run("command -v lvwc").stdout.strip()
    guest.run(["mv", program, "/tmp/lvwc"])
    try:
        assert "apt install lvwc" in writecache(guest, cachevol="fast")["msg"]
    finally:
        guest.run(["mv", "/tmp/lvwc", program])


@pytest.mark.full
def test_only_a_blank_namespace_is_set_to_fsdax_in_safe_mode(guest):
    device = guest.pmem_mode(1, "raw")
    guest.run(["mkswap", device])
    assert "holds swap" in fsdax(guest)["msg"]
    assert guest.run(["blkid", "-p", "-o", "value", "-s", "TYPE", device]).stdout == "swap\n"
    guest.run(f"dd if=/dev/zero of={device} bs=4k count=1 oflag=direct")
    result = fsdax(guest)
    assert (result["changed"], result["device"]) == (True, PMEM[1])
    assert pmem_mode(guest) == "fsdax"


@pytest.mark.full
def test_namespace_with_unknown_data_or_in_use_is_refused(guest):
    device = guest.pmem_mode(1, "raw")
    guest.run(f"printf PMEMOBJ | dd of={device} conv=fsync")
    assert "data of an unknown kind" in fsdax(guest)["msg"]
    assert fsdax(guest, safe_mode=False, check_mode=True)["changed"]
    guest.run(["vgcreate", "-q", "vg", device])
    assert "in the volume group vg" in fsdax(guest, safe_mode=False)["msg"]
    guest.run(f"vgremove -q vg; pvremove -q {device}; mkfs.ext4 -q {device}")
    folder = volumes.mount(guest, device)
    assert "busy" in fsdax(guest, safe_mode=False)["msg"]
    guest.run(f"umount {folder}; ndctl disable-namespace namespace1.0")
    assert "ndctl enable-namespace" in fsdax(guest, safe_mode=False)["msg"]
    guest.run("ndctl enable-namespace namespace1.0")
    assert "namespace0.0, namespace1.0" in fsdax(guest, "namespace7.0")["msg"]
    assert pmem_mode(guest) == "raw"
    assert [fsdax(guest, "region1", safe_mode=False)["changed"] for _ in range(2)] == [True, False]
    assert pmem_mode(guest) == "fsdax"


@pytest.mark.full
def test_check_mode_adds_no_device_to_the_group(bare):
    with volumes.unchanged(bare):
        result = writecache(bare, **ATTACHED, check_mode=True)
    assert result["changed"]
    assert result["cache"]["cache_size"] == 32 * MIB


@pytest.mark.full
def test_sizes_work_alike_however_yaml_gives_them(cached):
    for size in (32, "32", "32m", "32 MiB", "32MB", "0.03125g", "33m"):
        result = writecache(cached, cache_devices=PMEM[0], cache_size=size)
        assert (result.get("failed"), result["changed"]) == (None, False), result


@pytest.mark.full
def test_cache_moves_to_other_devices_under_a_running_writer(cached):
    writer = Writer(cached, DATA, blocks=256, pause=0.05).start()
    for wanted in (
        {"cache_devices": [PMEM[1]], "keep_cachevol": True},
        {"cache_devices": list(PMEM), "cache_size": "64m", "cache_stripes": 2},
        {"cache_size": "16m"},
        {"cachevol": "fast"},
    ):
        results = [writecache(cached, **wanted) for _ in range(2)]
        assert [(r.get("failed"), r["changed"]) for r in results] == [(None, True), (None, False)]
    writer.verify()
    assert volumes.layout(cached)["[fast_cvol]"] == "linear"


@pytest.mark.full
def test_a_mirror_is_made_mended_and_made_plain(guest):
    def converge(*devices, **wanted):
        wanted |= {"cache_devices": list(devices), "cache_size": "16m", "cache_partition": True}
        results = [writecache(guest, **wanted) for _ in range(2)]
        assert [(r.get("failed"), r["changed"]) for r in results] == [(None, True), (None, False)]
        assert results[0]["cache"]["cache_mirrors"] == len(devices) - 1

    first, second, third = PLAIN[1:4]
    writer = mirrors.make_volume(guest, "")
    converge(first, second, cache_mirrors=1)
    guest.stock("vgchange", "-an")
    guest.medium(first).erase()
    guest.run(f"udevadm settle; blockdev --rereadpt {first}")
    guest.lvwc("lvchange", "-ay", "vg/data")
    converge(second, third, cache_mirrors=1)
    guest.stock("vgchange", "-an")
    guest.stock("vgchange", "-ay")
    mirrors.assert_on(guest, f"{second}1", f"{third}1")
    converge(third, cache_mirrors=0)
    writer.verify()


@pytest.mark.full
def test_device_with_data_is_refused_even_without_safe_mode(bare):
    bare.run(["mkfs.ext4", "-q", PLAIN[0]])
    with volumes.unchanged(bare):
        assert "ext4" in writecache(bare, cache_devices=[PLAIN[0]], safe_mode=False)["msg"]


@pytest.mark.full
def test_timeout_fails_the_task_and_the_next_run_finishes(guest):
    writer = drain.backlog(guest, 4000)
    result = writecache(guest, state="absent", timeout="1s")
    assert result["failed"]
    assert "--splitcache vg/data" in result["msg"] or "--uncache vg/data" in result["msg"]
    assert dm.is_cached(guest, "vg/data")
    drain.hurry(guest)
    assert writecache(guest, cachevol="fast")["changed"]
    assert "cleaner" not in dm.cache_table(guest, "vg/data").options
    assert writecache(guest, state="absent")["changed"]
    writer.verify()


@pytest.mark.full
def test_inactive_volume_converges_and_stays_inactive(guest):
    make_vg(guest, active=False)
    for wanted in (ATTACHED, RESIZED, {"state": "absent"}):
        results = [writecache(guest, **wanted) for _ in range(2)]
        assert [(r.get("failed"), r["changed"]) for r in results] == [(None, True), (None, False)]
    dm.assert_none_mapped(guest)
    assert not writecache(guest, lv="gone", state="absent").get("failed")


@pytest.mark.full
def test_info_filters_by_name(cached):
    def found(**names):
        return len(plays.call_module(cached, "writecache_info", **names)["caches"])

    assert [found(**VOLUME), found(vg="other"), found(lv="fast")] == [1, 0, 0]


def test_pool_info_sees_inactive_caches_and_what_lies_under_a_device(guest):
    guest.run(f"""
        echo , | sfdisk -q {PMEM[1]}; udevadm settle
        vgcreate -q vg {PLAIN[0]} {PMEM[0]} {PMEM[1]}p1
        lvcreate -q -Zn -n data -L 64M vg {PLAIN[0]}
        lvcreate -q --type raid1 -m1 --nosync -n fast -L 8M vg {PMEM[0]} {PMEM[1]}p1
        lvwc lvconvert -y --type writecache --cachevol fast vg/data
        lvchange -an vg/data
        pvchange -q -xn --addtag a --addtag b {PMEM[0]}
        echo 'report {{ compact_output=1 list_item_separator=";" }}' >/etc/lvm/lvmlocal.conf
    """)
    found = plays.call_module(guest, "pool_info")
    group = found["groups"]["vg"]
    assert group["volumes"] == {"data": {"size": 64 * MIB, "type": "writecache", "active": False}}
    pvs = {pv.pop("path"): pv for pv in group["pvs"]}
    assert {path for path in pvs if pvs[path]["holds_writecache"]} == {PMEM[0], f"{PMEM[1]}p1"}
    assert (pvs[PMEM[0]]["allocatable"], pvs[PMEM[0]]["tags"]) == (False, ["a", "b"])
    assert (pvs[PLAIN[0]]["allocatable"], pvs[PLAIN[0]]["free"]) == (True, (1020 - 64) * MIB)
    assert found["devices"][f"{PMEM[1]}p1"]["stack"] == [PMEM[1], f"{PMEM[1]}p1"]
    assert any("/by-id/" in link for link in found["devices"][PMEM[0]]["links"])
