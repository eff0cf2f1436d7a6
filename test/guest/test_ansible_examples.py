# SPDX-License-Identifier: LGPL-2.1-or-later
"""The collection's example playbooks and its role, beside the real community modules."""

import pytest

from harness import Writer, dm, plays, server, volumes
from harness.machine import PLAIN, PMEM, TWO_SOCKETS
from harness.process import wait_until

pytestmark = [
    pytest.mark.full,
    pytest.mark.time_limit(900),
    pytest.mark.machine(
        packages=["ansible-core", "postgresql", "python3-apt", "systemd"], qemu_args=TWO_SOCKETS
    ),
]


def converge(guest, example, group, **variables):
    """Run an example twice. The second run must change nothing."""
    plays.add_community_modules(guest)
    twice = [f"lvwc.storage.{example}"] * 2
    first, second = plays.changes(
        plays.run_playbook(guest, *twice, group=group, variables=variables)
    )
    assert first > 0
    assert second == 0


def cachevol_devices(guest):
    rows = volumes.lvs(guest, "lv_full_name,devices", "-S", "lv_name=~_cvol")
    return {row["lv_full_name"]: row["devices"].split("(")[0] for row in rows}


def test_beside_lvol(guest):
    guest.run(["vgcreate", "-q", "vg", PLAIN[0], PMEM[0]])
    sizes = {"data_size": "128m", "data_cache_size": "32m"}
    converge(guest, "beside_lvol", "storage", data_disk=PLAIN[0], **sizes)
    volumes.assert_cached(guest)

    def lvol(**arguments):
        task = {"community.general.lvol": {"vg": "vg", **arguments}}
        return {"name": " ".join(map(str, arguments.values())), **task}

    tasks = [
        lvol(lv="data", size="256m", pvs=PLAIN[0]),
        lvol(lv="fast", state="absent", force=True),
        lvol(lv="fast", size="32m", pvs=PMEM[0]),
        plays.task("attach", vg="vg", lv="data", cachevol="fast"),
    ]
    results = plays.results(plays.play(guest, tasks=tasks))
    assert [result["changed"] for (result,) in results.values()] == [True, False, True, False]
    assert guest.run(["blockdev", "--getsize64", volumes.DATA]).stdout == f"{256 << 20}\n"
    assert dm.is_cached(guest, "vg/data")
    assert {"fast", "[fast_cvol]"} <= volumes.layout(guest).keys()


def test_multiplexed_logs(guest):
    members = [{"vg": f"redo{node}", "disk": PLAIN[node], "numa_node": node} for node in (0, 1)]
    sizes = {"log_size": "128m", "log_cache_size": "32m"}
    converge(guest, "multiplexed_logs", "oracle", log_members=members, **sizes)
    for node in (0, 1):
        device = cachevol_devices(guest)[f"redo{node}/log_cache_cvol"].removeprefix("/dev/")
        assert guest.read(f"/sys/block/{device}/device/numa_node") == f"{node}\n"
        assert dm.cache_table(guest, f"redo{node}/log").block_size == 512


def test_ceph_osds(guest):
    disks = {f"osd{index}": PLAIN[index] for index in range(4)}
    converge(guest, "ceph_osds", "osds", osd_disks=disks, osd_size="1000m", osd_cache_size="32m")
    server.assert_layout(guest, pmem0=list(disks))
    assert {dm.cache_table(guest, f"{osd}/block").mode for osd in disks} == {"p"}


def boot_without_lvwc_from_now_on(guest):
    """Only systemd, udev, LVM and mdadm take part."""
    agent = "[Service]\nExecStart=/usr/bin/python3 -IS /opt/harness/agent.py\n"
    guest.put("/etc/systemd/system/agent.service", agent)
    guest.run("""
        cd /etc/udev/rules.d
        rm 69-lvm.rules 64-md-raid-assembly.rules
        for rules in 59-lvwc 68-lvwc-target; do ln -s /dev/null $rules.rules; done
        ln -s /dev/null /etc/systemd/system/lvwc-guard.service
    """)


@pytest.mark.spoils_guest
def test_mirrored_sides(guest):
    sides = [{"vg": f"side{n}", "disk": PLAIN[n], "cache_device": PMEM[n]} for n in (0, 1)]
    sizes = {"array_size": "64m", "array_cache_size": "32m"}
    converge(guest, "mirrored_sides", "mirrored", array_sides=sides, **sizes)
    guest.lvwc("health", "--expect", "side0/data,side1/data")
    guest.run("""
        mkfs.ext4 -q /dev/md/data; mkdir /srv/data
        echo '/dev/md/data /srv/data ext4 defaults' >>/etc/fstab
        mount /srv/data; dd if=/dev/zero of=/srv/data/file bs=1M count=1
    """)
    boot_without_lvwc_from_now_on(guest)
    guest.run(["sync"])
    writer = Writer(guest, "/srv/data/file", 64).fill().start()
    guest.boot()
    writer.verify()
    assert "[UU]" in guest.read("/proc/mdstat")
    assert {dm.cache_table(guest, f"side{n}/data").mode for n in (0, 1)} == {"p"}

    guest.run("mdadm --wait /dev/md/data || :")
    writer.fill().start()
    guest.power_cut()
    guest.medium(PMEM[0]).erase()
    guest.boot()
    writer.verify()
    assert "[_U]" in guest.read("/proc/mdstat")
    assert "it lacks side0/data, because" in guest.lvwc("health", check=1).stdout


@pytest.mark.spoils_guest
@pytest.mark.every_case
def test_postgresql_wal(guest):
    guest.run(["vgcreate", "-q", "db", PLAIN[0]])
    version = {"12": "15", "13": "17"}[guest.machine.debian]
    variables = {"wal_size": "512m", "wal_cache_size": "64m", "postgresql_version": version}
    converge(guest, "postgresql_wal", "postgresql", wal_disk=PLAIN[0], **variables)

    def written():
        return guest.lvwc("status", "--json").json()["caches"][0]["written_blocks"]

    before = written()
    psql = ["runuser", "-u", "postgres", "--", "psql", "--cluster", f"{version}/cached", "-c"]
    guest.run([*psql, "create table t as select generate_series(1, 10000)"])
    assert written() > before
    link = guest.run(["readlink", f"/var/lib/postgresql/{version}/cached/pg_wal"])
    assert link.stdout == "/srv/wal/cached\n"
    assert dm.cache_table(guest, "db/wal").block_size == 4096


def move_program_into_a_repository(guest):
    guest.run(r"""
        program=$(command -v lvwc)
        mkdir -p package/DEBIAN repository "package${program%/*}"
        mv "$program" "package$program"
        printf '%s\n' 'Package: lvwc' 'Version: 1' 'Architecture: all' 'Maintainer: nobody' \
            'Description: the program under test' >package/DEBIAN/control
        dpkg-deb -Znone --build package repository/lvwc.deb
        cd repository
        { dpkg-deb -f lvwc.deb; echo "Filename: ./lvwc.deb"; echo "Size: $(stat -c %s lvwc.deb)"
          echo "SHA256: $(sha256sum <lvwc.deb | cut -d' ' -f1)"; } >Packages
        rm -f /etc/apt/sources.list.d/*
        echo "deb [trusted=yes] file:$PWD ./" >/etc/apt/sources.list
        apt-get update
    """)


def start_systemd(guest):
    """As process 1 of a namespace, with none of Debian's units. Returns the way to enter it."""
    for target in ("basic", "sysinit", "timers"):
        guest.put(f"/tmp/units/{target}.target", "[Unit]\nDefaultDependencies=no\nAllowIsolate=1\n")
    env = {
        "container": "lvwc",
        "SYSTEMD_GENERATOR_PATH": "/tmp/none",
        "SYSTEMD_UNIT_PATH": "/tmp/units:/usr/local/lib/systemd/system:/etc/systemd/system",
    }
    unshare = ("unshare", "--pid", "--fork", "--mount-proc")
    guest.start([*unshare, "/lib/systemd/systemd", "--unit=basic.target"], env=env)
    wait_until(lambda: guest.exists("/run/systemd/private"), "systemd to listen")
    return (
        "nsenter",
        "--pid",
        "--mount",
        "--target",
        guest.run("pgrep -ox systemd").stdout.strip(),
    )


@pytest.mark.spoils_guest
def test_role_sets_up_a_new_host(guest):
    guest.pmem_mode(1, "raw")
    guest.run(f"vgcreate -q vg {PLAIN[0]}; lvcreate -q -Zn -n data -L 128M vg")
    move_program_into_a_repository(guest)
    inside = start_systemd(guest)
    variables = {
        "writecache_install": True,
        "writecache_metrics": True,
        "writecache_writeback": True,
        "writecache_fsdax_namespaces": ["namespace1.0"],
        "writecache_volumes": [{"vg": "vg", "lv": "data", "cache_devices": [PMEM[1]]}],
    }
    guest.put("/tmp/play.yml", plays.playbook(roles=["lvwc.storage.writecache"], vars=variables))

    def run(*arguments):
        return plays.changes(plays.run_playbook(guest, *arguments, prefix=inside))

    assert run("--check", "/tmp/play.yml") == [1]
    assert run("/tmp/play.yml", "/tmp/play.yml") == [5, 0]
    assert dm.cache_table(guest, "vg/data").mode == "p"
    assert (
        guest.run([*inside, "systemctl", "is-enabled", "lvwc-metrics.timer"]).stdout == "enabled\n"
    )
    guest.run([*inside, "systemctl", "is-enabled", "lvwc-writeback.service"])
    guest.run(["pgrep", "-f", "lvwc writeback"])
    metrics = "/var/lib/prometheus/node-exporter/lvwc.prom"
    wait_until(lambda: guest.exists(metrics), "the timer to write its file")
    assert 'lvwc_size_bytes{vg="vg",lv="data"' in guest.read(metrics)
