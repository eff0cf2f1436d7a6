# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filter that divides storage_pools between the storage role and lvwc."""

import copy
import importlib
import random
import sys

import installed
import pytest
from lvm_image import MIB

EXTENT = 4 * MIB
DISK, SPARE, PMEM, SSD = "/dev/sdb", "/dev/sdc", "/dev/pmem0", "/dev/nvme0n1"
CACHE = {"cached": True, "cache_mode": "writecache", "cache_devices": [PMEM], "cache_size": "32m"}
TASK = {"vg": "vg", "lv": "data", "state": "present", "cache_devices": [PMEM]}
UNCACHE = {"vg": "vg", "lv": "data", "state": "absent"}


@pytest.fixture(scope="module")
def split():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(installed.folder("datadir") / "ansible/collections")
        patch.setattr(sys, "dont_write_bytecode", True)
        name = "ansible_collections.lvwc.storage.plugins.filter.split_pools"
        return importlib.import_module(name).FilterModule().filters()["split_pools"]


def pv(path, size, used, **more):
    sizes = {"size": size * MIB, "free": (size - used) * MIB, "device_size": (size + 4) * MIB}
    return {
        "path": path,
        "allocatable": True,
        "holds_writecache": False,
        "tags": [],
        **sizes,
        **more,
    }


def host(kind=None, *, cache_pv=PMEM, size=400):
    """A disk of 1020 MiB. With `kind`, vg/data is there with that segment type."""
    stacks = {path: [path] for path in (DISK, SPARE, PMEM, SSD)}
    stacks |= {"/dev/pmem0p1": [PMEM, "/dev/pmem0p1"], "/dev/dm-0": ["/dev/dm-0", SSD]}
    devices = {
        path: {"stack": stack, "links": [], "encrypted": path == "/dev/dm-0"}
        for path, stack in stacks.items()
    }
    devices[PMEM]["links"] = ["/dev/disk/by-id/pmem-1", "/dev/disk/by-uuid/1234"]
    devices["/dev/dm-0"]["links"] = ["/dev/mapper/secret"]
    if not kind:
        return {"devices": devices, "groups": {}}
    pvs = [pv(DISK, 1020, size)]
    if cache_pv:
        pvs += [pv(cache_pv, 248, 32, holds_writecache=kind == "writecache")]
    volumes = {"data": {"size": size * MIB, "type": kind, "active": True}}
    group = {"extent_size": EXTENT, "pvs": pvs, "volumes": volumes}
    return {"devices": devices, "groups": {"vg": group}}


def data(**keys):
    return {"name": "data", "size": "400m", **keys}


def pool(*volumes, **keys):
    return [{"name": "vg", "disks": [DISK], "volumes": list(volumes), **keys}]


def test_a_new_pool_is_made_without_the_cache_device(split):
    ours = {"cache_preset": "redo-log", "cache_settings": {"max_age": "5s"}}
    pools = pool(data(mount_point="/srv", **CACHE, **ours), disks=[DISK, PMEM])
    given = copy.deepcopy(pools)
    task = TASK | {"cache_size": "33554432b", "preset": "redo-log", "settings": {"max_age": "5s"}}
    assert split(pools, host()) == {
        "problems": [],
        "tag": [],
        "before": [],
        "reserve": [],
        "pools": pool(data(mount_point="/srv", cached=False)),
        "after": [task],
        "awaited": [task],
    }
    assert pools == given


@pytest.mark.parametrize("disks", [[DISK], [DISK, "pmem0"], f"{DISK}, /dev/disk/by-id/pmem-1"])
def test_a_cached_volume_is_described_as_it_is(split, disks):
    work = split(pool(data(**CACHE), disks=disks), host("writecache"))
    assert work["pools"] == pool(data(cached=True), disks=[DISK, PMEM])
    assert not any(work[part] for part in ("tag", "before", "reserve", "awaited"))


@pytest.mark.parametrize("keys", [{}, {"cached": "no"}, CACHE | {"cached": False}])
def test_only_lvwc_detaches(split, keys):
    work = split(pool(data(**keys)), host("writecache"))
    assert work["pools"] == pool(data(cached=True), disks=[DISK, PMEM])
    assert (work["tag"], work["after"]) == ([PMEM], [UNCACHE])


@pytest.mark.parametrize("disks", [[DISK], [DISK, SSD], []])
def test_a_tagged_device_never_becomes_room(split, disks):
    found = host("linear", cache_pv=SSD, size=1020)
    found["groups"]["vg"]["pvs"][1]["tags"] = ["lvwc_cache"]
    work = split(pool(data(size="100%"), disks=disks), found)
    assert work["pools"] == pool(data(size=f"{1020 * MIB} B"), disks=disks and [DISK, SSD])


def test_no_pool_gets_a_device_that_holds_or_awaits_another_s_cache(split):
    other = [{"name": "other", "disks": [SPARE, PMEM]}]
    work = split(other, host("writecache", cache_pv="/dev/pmem0p1"))
    assert work["pools"][0]["disks"] == [SPARE]
    assert split(other + pool(data(**CACHE)), host())["pools"][0]["disks"] == [SPARE]


@pytest.mark.parametrize(("listed", "named"), [("pmem0p1", "pmem0"), ("pmem0", "pmem0p1")])
def test_a_partition_and_its_drive_are_withheld_alike(split, listed, named):
    work = split(pool(data(**CACHE | {"cache_devices": [named]}), disks=[DISK, listed]), host())
    assert work["pools"][0]["disks"] == [DISK]
    assert work["after"][0]["cache_devices"] == ["/dev/pmem0p1"]


def test_pmem_stays_a_member_after_its_cache_has_gone(split):
    work = split(pool(data()), host("linear"))
    assert (work["pools"], work["after"]) == (pool(data(), disks=[DISK, PMEM]), [])


def test_the_device_of_an_unlisted_cache_stays_a_member(split):
    work = split(pool({"name": "new", "size": "8m"}), host("writecache", cache_pv=SSD))
    assert (work["pools"][0]["disks"], work["reserve"], work["after"]) == ([DISK, SSD], [SSD], [])


@pytest.mark.parametrize(
    "pools",
    [
        pool(data(size="100%"), disks=[DISK, PMEM]),
        pool(data(cached=True, cache_mode="writeback", cache_devices=[SSD]), disks=[DISK, PMEM]),
        [{"name": "parts", "type": "partition", "disks": ["sdc"], "volumes": [{"name": 1}]}],
        [{"name": "gone", "state": "absent"}],
    ],
)
def test_other_pools_pass_unchanged(split, pools):
    work = split(pools, host("linear"))
    assert (work["pools"], work["reserve"], work["after"]) == (pools, [], [])


@pytest.mark.parametrize(
    "pools",
    [
        pool(data(state="absent", **CACHE)),
        pool(data(**CACHE), state="absent"),
        pool(state="absent"),
    ],
)
def test_a_volume_loses_its_cache_before_it_goes(split, pools):
    work = split(pools, host("writecache"))
    assert (work["before"], work["after"], work["reserve"]) == ([UNCACHE], [], [])


@pytest.mark.parametrize(
    ("volumes", "sizes", "reserves"),
    [
        ([data()], ["400m"], False),
        ([data(size=None)], [None], False),
        ([data(size="402 MiB")], ["402 MiB"], False),
        ([data(size="200m")], ["200m"], False),
        ([data(size="404m")], ["404m"], True),
        ([data(size="a lot")], ["a lot"], True),
        ([data(encryption=True)], ["400m"], True),
        ([data(size="39 %")], [f"{400 * MIB} B"], False),
        ([data(size="100%")], [f"{1020 * MIB} B"], True),
        ([data(size="1g")], [f"{1020 * MIB} B"], True),
        ([data(), {"name": "rest"}], ["400m", f"{620 * MIB} B"], True),
        ([data(state="absent"), {"name": "new", "size": "1g"}], ["400m", f"{1020 * MIB} B"], True),
        ([data(), {"name": "t", "thin": True, "size": "50%"}], ["400m", "50%"], True),
    ],
)
def test_sizes_leave_the_cache_device_out(split, volumes, sizes, reserves):
    work = split(pool(*volumes), host("writecache"))
    assert [volume.get("size") for volume in work["pools"][0]["volumes"]] == sizes
    assert work["reserve"] == ([PMEM] if reserves else [])


@pytest.mark.parametrize(
    ("now", "keys", "size"),
    [
        (1020, {"size": "1g"}, f"{1020 * MIB} B"),
        (1020, {"size": "100%", "encryption": True}, None),
        (636, {"size": "50%"}, f"{636 * MIB} B"),
    ],
)
def test_a_volume_that_has_its_size_keeps_it(split, now, keys, size):
    work = split(pool(data(**keys, **CACHE), grow_to_fill=True), host("writecache", size=now))
    assert (work["pools"][0]["volumes"][0]["size"], work["reserve"]) == (size, [])


def test_what_exists_takes_no_default_size_or_disks(split):
    pools = [{"name": "vg", "volumes": [{"name": "data", "encryption": "__omit_place_holder__1"}]}]
    (filtered,) = split(pools, host("writecache"), {"disks": [SPARE]}, {"size": "10%"})["pools"]
    assert "disks" not in filtered
    assert "size" not in filtered["volumes"][0]


def test_a_new_disk_is_room(split):
    work = split(pool(data(size="1500m", **CACHE), disks=[DISK, SPARE]), host("writecache"))
    assert work["pools"] == pool(data(size="1500m", cached=True), disks=[DISK, SPARE, PMEM])
    assert work["reserve"] == [PMEM]


@pytest.mark.parametrize(("partition", "device"), [(False, "/dev/pmem0p1"), ("yes", PMEM)])
def test_a_drive_stands_for_its_pv(split, partition, device):
    pools = pool(data(**CACHE, cache_partition=partition))
    work = split(pools, host("writecache", cache_pv="/dev/pmem0p1"))
    assert work["pools"][0]["disks"] == [DISK, "/dev/pmem0p1"]
    assert work["after"][0]["cache_devices"] == [device]


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        ({"cached": "Yes", "cache_mode": " WriteCache", "cache_size": "1.5 GiB"}, 1536 * MIB),
        ({"cache_devices": "pmem0", "cache_size": "8G"}, 8192 * MIB),
        ({"cache_devices": ["UUID=1234"], "cache_size": "2 GB"}, 2 * 10**9),
        ({"cache_size": 64 * MIB}, 64 * MIB),
        ({"cache_size": 0}, None),
    ],
)
def test_values_mean_what_they_do_to_the_storage_role(split, keys, size):
    (task,) = split(pool(data(**CACHE | keys)), host())["after"]
    assert task == TASK | ({"cache_size": f"{size}b"} if size else {})


def test_the_storage_role_s_defaults_apply(split):
    work = split(pool(data()), host(), {}, CACHE)
    assert (work["pools"], len(work["after"])) == (pool(data(cached=False)), 1)
    assert "encrypted" in split(pool(data(**CACHE)), host(), {"encryption": True})["problems"][0]


def without_pmem():
    found = host("writecache")
    found["groups"]["vg"]["pvs"][1]["path"] = None
    return found


def inactive():
    found = host("writecache")
    found["groups"]["vg"]["volumes"]["data"]["active"] = False
    return found


DM_CACHE = {"cached": True, "cache_mode": "writeback", "cache_devices": [PMEM]}


@pytest.mark.parametrize(
    ("pools", "found", "message"),
    [
        ("vg", host(), "the pools must be a list"),
        ([{"disks": [DISK]}], host(), "a mapping with a name"),
        (pool("data"), host(), "each of the volumes of vg"),
        (pool(data(**CACHE, cache_setings={})), host(), "vg/data: cache_setings is not known"),
        (pool(data(**CACHE | {"cached": "maybe"})), host(), "cached takes true or false"),
        (pool(data(**CACHE | {"cache_devices": []})), host(), "cache_devices is empty"),
        (pool(data(**CACHE | {"cache_devices": 7})), host(), "takes a list"),
        (pool(data(**CACHE | {"cache_devices": ["pmem7"]})), host(), "pmem7 is not on this host"),
        (pool(data(**CACHE | {"cache_size": "10%"})), host(), "cache_size takes a size"),
        (pool(data(**CACHE | {"cache_size": "1,5g"})), host(), "cache_size takes a size"),
        (pool(data(**CACHE, thin=True)), host(), "a thin volume"),
        (pool(data(**CACHE), type="stratis"), host(), "type lvm"),
        (pool(data(**CACHE), encryption=True), host(), "encrypted"),
        (pool(data(**CACHE | {"cache_devices": ["secret"]})), host(), "encrypted"),
        (pool(data(**CACHE), disks=[PMEM]), host(), "each of its disks is a cache device"),
        (pool(data(**DM_CACHE, cache_preset="redo-log")), host(), "needs cache_mode: writecache"),
        (pool(data(**CACHE), data(name="b", **DM_CACHE)), host(), "cannot share a device"),
        (pool(data(**CACHE)), host("cache"), "it has a dm-cache"),
        (pool(data(cached=True)), host("writecache"), "it has a writecache"),
        (pool(data(**CACHE, size="1100m")), host("writecache"), "room for 1020 MiB"),
        (pool(data(**CACHE)), inactive(), "lvchange -ay vg/data"),
        (pool(data()), without_pmem(), "a PV is missing"),
    ],
)
def test_a_fault_leaves_no_work(split, pools, found, message):
    work = split(pools, found)
    (problem,) = work.pop("problems")
    assert message in problem
    assert not any(work.values())


def test_whatever_is_described_the_storage_role_gets_no_hold_of_a_cache(split):
    choices = {
        "cached": [True, False, "yes", None],
        "cache_mode": ["writecache", "writecache", "writeback", None],
        "cache_devices": [[PMEM], ["pmem0"], [SSD], [], {"a": 1}],
        "cache_size": ["32m", 0, "big", [1]],
        "size": ["400m", "2g", "50%", "0%", 0, -1, 1.5, "", None],
        "state": ["present", "absent"],
        "raid_level": ["raid1", None],
        "encryption": [True, False, []],
    }
    seeded, accepted = random.Random(16), 0
    for _ in range(3000):
        keys = {key: seeded.choice(each) for key, each in choices.items() if seeded.random() < 0.7}
        kind = seeded.choice([None, "linear", "writecache"])
        disks = seeded.choice([[DISK], [DISK, PMEM], [DISK, SPARE]])
        work = split(pool({"name": "data", **keys}, disks=disks), host(kind))
        for filtered in work["pools"]:
            accepted += 1
            (volume,) = filtered["volumes"]
            assert volume.get("cache_mode") != "writecache", keys
            assert not kind or PMEM in filtered["disks"], keys
            if kind == "writecache" or keys.get("cache_mode") == "writecache":
                assert volume["cached"] is (kind == "writecache"), keys
            for task in work["after"] if not kind else ():
                assert not set(task["cache_devices"]) & set(filtered["disks"]), keys
    assert accepted > 1000
