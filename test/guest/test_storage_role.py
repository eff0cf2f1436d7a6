# SPDX-License-Identifier: LGPL-2.1-or-later
"""The role lvwc.storage.pools, with the real linux-system-roles.storage."""

import json

import pytest

from harness import (
    DATA,
    MIB,
    PLAIN,
    PMEM,
    Writer,
    controller,
    dm,
    plays,
    server,
    storage_role,
    volumes,
)

pytestmark = [
    pytest.mark.storage_role,
    pytest.mark.spoils_guest,
    pytest.mark.time_limit(3600),
    pytest.mark.machine(debian="13", kernel="6.12", packages=storage_role.PACKAGES),
]
CACHE = {"cached": True, "cache_mode": "writecache", "cache_devices": ["pmem0"]}


class Host:
    """The guest, as a managed host."""

    def __init__(self, guest, role, folder):
        self.guest, self.role, self.playbook = guest, role, folder / "play.yml"

    def play(self, *arguments, **variables):
        extra = json.dumps(storage_role.VARIABLES | variables)
        roles = {"linux-system-roles.storage": self.role}
        return controller.run_playbook(
            self.guest, *arguments, "-e", extra, roles=roles, group="storage"
        )

    def run(self, pools, *options):
        role = {"role": "lvwc.storage.pools", "storage_pools": pools}
        self.playbook.write_text(plays.playbook(hosts="storage", roles=[role]))
        return self.play(str(self.playbook), *options)

    def changes(self, pools, *options):
        result = self.run(pools, *options)
        assert result.returncode == 0, result.stdout[-5000:]
        (count,) = plays.changes(result)
        print(f"{count} changes in {result.seconds:.0f} s", *options)
        return count

    def converge(self, pools):
        """The first run changes something. The second reports no change, and writes no metadata."""
        assert self.changes(pools)
        before = self.guest.stock("vgs", "-o", "vg_name,vg_seqno").stdout
        assert not self.changes(pools)
        assert self.guest.stock("vgs", "-o", "vg_name,vg_seqno").stdout == before


@pytest.fixture
def host(guest, request, tmp_path):
    storage_role.install_blivet(guest)
    return Host(guest, request.config.getoption("--storage-role"), tmp_path)


def on_pmem(guest):
    rows = volumes.lvs(guest, "lv_name,devices")
    return {row["lv_name"] for row in rows if "pmem" in row["devices"]}


def size_of(guest, device):
    return int(guest.run(["blockdev", "--getsize64", device]).stdout)


def test_life_of_a_cached_volume(guest, host):
    data = {"name": "data", "size": "320m", "mount_point": "/mnt/data", **CACHE}
    data |= {
        "cache_size": "32 MiB",
        "cache_preset": "redo-log",
        "cache_settings": {"max_age": "9s"},
    }
    pools = [{"name": "vg", "disks": [PLAIN[0], PMEM[0]], "volumes": [data]}]

    def previewed():
        before = dm.tables(guest), volumes.lvs(guest, "lv_name,lv_size,vg_seqno")
        changes = host.changes(pools, "--check")
        assert (dm.tables(guest), volumes.lvs(guest, "lv_name,lv_size,vg_seqno")) == before
        return changes

    assert previewed()
    host.converge(pools)
    assert dm.cache_table(guest, "vg/data").options["max_age"] == 9000
    assert dm.cache_table(guest, "vg/data").mode == "p"
    guest.run(["fallocate", "-l", "4M", "/mnt/data/file"])
    writer = Writer(guest, "/mnt/data/file", 256, pause=0.2).fill().start()
    assert not previewed()

    data["size"] = "100%"
    host.converge(pools)
    assert size_of(guest, DATA) == 1020 * MIB
    assert int(guest.run(["df", "--output=size", "/mnt/data"]).stdout.split()[1]) > 900 * 1024
    assert on_pmem(guest) == {"[data_cache_cvol]"}
    writer.audit()

    data["cache_size"] = "64m"
    host.converge(pools)
    assert 60 * MIB < dm.cache_status(guest, "vg/data").total * 512 <= 64 * MIB
    writer.audit()

    for key in [key for key in data if key.startswith("cache")]:
        del data[key]
    assert previewed()
    host.converge(pools)
    assert volumes.layout(guest) == {"data": "linear"}
    writer.verify()

    data["state"] = "absent"
    host.converge(pools)
    assert volumes.layout(guest) == {}


def test_volumes_keep_off_a_shared_device_and_go_with_their_caches(guest, host):
    share = {**CACHE, "cache_size": "32m", "cache_partition": True, "fs_type": "ext4"}
    pools = [
        {"name": "vg", "disks": ["vdb"], "volumes": [{"name": "data", "size": "1g", **share}]},
        {"name": "other", "disks": ["vdc"], "volumes": [{"name": "log", "size": "64m", **share}]},
    ]
    host.converge(pools)
    server.assert_layout(guest, pmem0=["other", "vg"])

    pools[0]["volumes"] += [{"name": "more", "size": "16m", "fs_type": "ext4"}]
    assert "room for 0 MiB" in host.run(pools).expect(2).stdout

    pools[0] |= {"state": "absent"}
    pools[1]["volumes"][0] |= {"state": "absent"}
    host.converge(pools)
    assert guest.stock("pvs", "--noheadings", "-o", "pv_name").stdout.split() == [PLAIN[1]]
    assert not guest.exists(f"{PMEM[0]}p1")


def test_the_storage_role_cannot_take_the_cache_device(guest, host):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PMEM[0]}
        lvcreate -q -n data -L 64M vg {PLAIN[0]}
        mkfs.ext4 -q {DATA}
        lvwc lvconvert -y --type writecache --cachedevice {PMEM[0]} --cachesize 32M vg/data
    """)
    data = {"name": "data", "fs_type": "ext4", **CACHE}
    mirror = {"name": "mirror", "size": "16m", "fs_type": "ext4", "raid_level": "raid1"}
    pools = [{"name": "vg", "disks": [PLAIN[0]], "volumes": [data, mirror]}]
    assert "Failed to commit changes" in host.run(pools).expect(2).stdout

    pools[0]["volumes"] = [data, {"name": "rest", "fs_type": "ext4"}]
    host.converge(pools)
    assert size_of(guest, "/dev/vg/rest") == (1020 - 64) * MIB
    assert on_pmem(guest) == {"[data_cache_cvol]"}
    assert guest.stock("pvs", "--noheadings", "-o", "pv_attr,pv_tags").stdout.split() == ["a--"] * 2


def test_the_example_and_pools_as_an_extra_variable(guest, host):
    example = "lvwc.storage.beside_storage_role"
    sizes = {"data_disk": PLAIN[0], "data_size": "320m", "data_cache_size": "32m"}
    with volumes.unchanged(guest):
        refusal = host.play(example, storage_pools=[{"name": "vg", "disks": [PLAIN[0]]}])
    assert "Name it pools_description" in refusal.expect(2).stdout
    host.play(example, **sizes).expect(0)
    assert dm.is_cached(guest, "vg/data")
