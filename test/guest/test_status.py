# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc status, health and metrics."""

import json
import re
import signal
from pathlib import Path

import pytest

from harness import (
    DATA,
    MIB,
    PLAIN,
    PMEM,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    wait_until,
)
from harness.pulling import scsi_disks

CONF = Path(__file__).parents[2] / "conf/monitoring"
COUNTERS = {
    "read_blocks": "read_bytes",
    "read_hits": "read_hit_bytes",
    "written_blocks": "written_bytes",
    "uncommitted_hits": "uncommitted_hit_bytes",
    "committed_hits": "committed_hit_bytes",
    "bypassed_blocks": "bypassed_bytes",
    "allocated_blocks": "allocated_bytes",
    "writer_waits": "writer_waits",
    "flushes": "flushes",
    "discarded_blocks": "discarded_bytes",
}
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def metrics_of(text):
    found = re.findall(r'^lvwc_(\w+)\{vg="vg",lv="data"\} (\S+)$', text, re.MULTILINE)
    return {name: float(value) for name, value in found}


def findings(guest):
    return [each["code"] for each in guest.lvwc("status", "--json").json()["caches"][0]["findings"]]


@pytest.mark.both_debians
def test_figures_equal_dmsetup_s_even_while_suspended_and_locked(cached):
    writer = Writer(cached, DATA, 200).fill().fill(70)
    writer.verify()
    cached.run(["udevadm", "settle"])
    health = cached.lvwc("health", check=False).stdout
    if not (cached.machine.kernel == "newest" and "wrong data" in health):
        assert health.startswith(
            "LVWC OK: the cache of vg/data is 2.5% full; the health of its memory is unknown |"
        )
    holder = cached.start(["flock", "/run/lock/lvm/V_vg", "sh", "-c", "echo held; sleep 300"])
    holder.wait_for_output("held")
    cached.run(["dmsetup", "suspend", "vg-data"])
    kernel = dm.cache_status(cached, "vg/data")
    (cache,) = cached.lvwc("status", "--json", timeout=20).json()["caches"]
    metrics = metrics_of(cached.lvwc("metrics", timeout=20).stdout)
    assert "suspended" in cached.lvwc("health", check=1, timeout=20).stdout
    traced = cached.run(["strace", "-f", "-e", "%file,flock", "lvwc", "status"], timeout=20)
    io_metrics = {}
    for prefix, name in (("", "vg-data"), ("origin_", "vg-data_wcorig")):
        stat = cached.read(f"/sys/dev/block/{dm.devices(cached)[name].number}/stat").split()
        for kind, at in (("read", 0), ("write", 4)):
            io_metrics[f"{prefix}{kind}s_total"] = int(stat[at])
            io_metrics[f"{prefix}{kind}_seconds_total"] = int(stat[at + 3]) / 1000
    cached.run(["dmsetup", "resume", "vg-data"])

    expected = {
        "vg": "vg",
        "lv": "data",
        "mode": "pmem",
        "suspended": True,
        "block_size": 4096,
        "total_blocks": kernel.total,
        "free_blocks": kernel.free,
        "used_blocks": 200,
        "used_size": kernel.used * 4096,
        "writeback_blocks": kernel.writeback,
        "high_watermark": 50,
        "low_watermark": 45,
        **dict(zip(COUNTERS, kernel.counters or [None] * len(COUNTERS), strict=True)),
    }
    assert {key: cache[key] for key in expected} == expected
    assert cache["error"] is False
    assert (cache["origin_devices"], cache["cache_devices"]) == ([SLOW], [PMEM[0]])
    assert (cache["health"], cache["used_percent"]) == ("suspended", 3)
    assert cache["cache_size"] == 32 * MIB
    counted = {}
    if cached.machine.kernel != "5.10":
        counted = {"write_hit_bytes_total": 70 * 4096} | {
            f"{name}_total": count * (4096 if name.endswith("bytes") else 1)
            for name, count in zip(COUNTERS.values(), kernel.counters, strict=True)
        }
    assert metrics == {
        **io_metrics,
        **counted,
        "health_known": 0,
        "pass_running": 0,
        "passes_total": 0,
        "block_size_bytes": 4096,
        "size_bytes": kernel.total * 4096,
        "used_bytes": kernel.used * 4096,
        "writeback_bytes": 0,
        "error": 0,
        "high_watermark_ratio": 0.5,
        "low_watermark_ratio": 0.45,
    }
    assert "800 KiB (200 blocks)" in traced.stdout
    assert traced.stderr.count("execve(") == 1
    assert not re.search(r'flock\(|"/etc/lvm|"/dev/(vd|pmem|dm-)', traced.stderr)


def test_health_follows_a_failed_origin_and_its_repair(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="")
    # Blocks apart: after a failed request of many blocks, the kernel's flush may never return.
    writer = Writer(guest, DATA, 50, stride=2).fill()
    guest.lvwc("health", "--expect", "vg/data")
    disk.fail_writes()
    guest.run(["dmsetup", "message", "vg-data", "0", "flush"], check=False)
    assert guest.lvwc("health", check=2).stdout.startswith(
        f"LVWC CRITICAL: vg/data: the cache met an I/O error on {disk.path}, "
    )
    answer = guest.lvwc("health", "--reportformat", "json", check=2).json()
    assert (answer["status"], answer["caches"][0]["health"]) == ("CRITICAL", "error")
    assert guest.lvwc("lvs", "-v").stdout.split()[-1] == "error"
    assert metrics_of(guest.lvwc("metrics").stdout)["error"] == 1
    assert "lvwc lvchange --refresh vg/data" in " ".join(guest.lvwc("status").stdout.split())
    assert "has failed" in guest.lvwc("lvs").stderr
    for change in (("--refresh",), ("--cachesettings", "cleaner=0")):
        said = guest.lvwc("lvchange", *change, "vg/data", check=5).stderr
        assert f"{disk.path} still fails" in said
    guest.lvwc("health", check=2)

    disk.repair()
    guest.lvwc("lvchange", "--refresh", "vg/data")
    guest.lvwc("health")
    writer.verify()
    assert "vg/log" in guest.lvwc("health", "--expect", "vg/data, vg/log", check=2).stdout


@pytest.mark.full
@pytest.mark.spoils_guest
@pytest.mark.parametrize("side", ["origin", "cache"])
def test_in_ssd_mode_the_kernel_log_tells_which_disk_failed(guest, side):
    guest.run(
        "modprobe scsi_debug dev_size_mb=64; udevadm settle; until [ -b /dev/sda ]; do :; done"
    )
    disks = ("/dev/sda", PLAIN[0]) if side == "origin" else (PLAIN[0], "/dev/sda")
    guest.run(f"""
        vgcreate -q vg {" ".join(disks)}; lvcreate -q -Zn -n data -L 32M vg {disks[0]}
        lvwc lvconvert -y --type writecache --cachedevice {disks[1]} --cachesize 8M vg/data
    """)
    writer = Writer(guest, DATA, 20, stride=2).fill()
    guest.run("echo offline >/sys/block/sda/device/state; dmsetup message vg-data 0 cleaner")
    wait_until(lambda: dm.cache_status(guest, "vg/data").error, "the error")
    assert "an I/O error on /dev/sda, " in guest.lvwc("health", check=2).stdout
    guest.run("echo running >/sys/block/sda/device/state")
    guest.lvwc("lvchange", "--refresh", "vg/data")
    writer.verify()


@pytest.mark.both_debians
def test_write_hits_in_ssd_mode_and_since_when_they_count(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="")
    loaded = int(guest.run("date +%s; lvwc lvchange -q --refresh vg/data").stdout)
    guest.run(f"for _ in 1 2 3 4; do dd if=/dev/zero of={DATA} bs=16k count=16 oflag=direct; done")
    sample = guest.lvwc("status", "--reportformat", "json").json()
    if guest.machine.kernel == "5.10":
        assert "write_hit_bytes_total" not in metrics_of(guest.lvwc("metrics").stdout)
        assert "% of" not in guest.lvwc("status").stdout
        return
    assert loaded - 1 <= sample["counted_since_earliest"] == sample["counted_since_latest"]
    assert sample["counted_since_latest"] <= sample["time"]
    hits = metrics_of(guest.lvwc("metrics").stdout)["write_hit_bytes_total"] / MIB
    # Linux 7.2 counts the rest of each run as allocated, which lvwc-lvs(8) warns of.
    assert hits == 0.75 or (guest.machine.kernel, hits) == ("newest", 0.75 / 4)
    shown = guest.lvwc("status").stdout
    assert f"{hits:.0%} of 1 MiB" in shown
    assert f"cache on {PLAIN[1]}, origin on {PLAIN[0]}" in shown
    assert "count since 20" in shown


def test_no_command_or_name_is_ever_split(guest):
    group = "ceph-0b8a8f2c-5d5e-4f0a-9d3e-6c1f7a2b9e44"
    name = "osd-block-7e1c2d3a-9b8f-4c6d-a5e4-3f2b1a0c9d8e"
    guest.run(f"""
        vgcreate -q {group} {PLAIN[0]} {PMEM[0]}
        lvcreate -q -Zn -n {name} -L 32M {group} {PLAIN[0]}
        lvwc lvconvert --type writecache --cachedevice {PMEM[0]} --cachesize 8M \\
            --cachesettings cleaner=1 {group}/{name}
    """)
    command = f'"lvwc lvconvert --splitcache {group}/{name}"'
    assert f"    finish with {command}, or cache again" in guest.lvwc("status").stdout
    for watch in ((), ("--count=2", "--interval=50ms")):
        shown = guest.lvwc("status", *watch, pty=True, env={"TERM": "xterm"}).stdout
        lines = CONTROL.sub("", shown).splitlines()
        assert f"{group}/{name}" in lines
        assert f"    {command}," in lines
        assert all(len(line) < 80 for line in lines if name not in line)


def test_health_warns_of_a_full_cache_and_a_stopped_drain(guest):
    make_vg(guest, cache_size="4M", cached="writeback_jobs=16")
    writer = Writer(guest, DATA, 20000, stride=2, pause=0, read_back=False).start()
    wait_until(lambda: findings(guest) == ["full"], "a full cache")
    wait_until(lambda: "is full" in guest.lvwc("health", check=False).stdout, "the warning")
    writer.stop()
    guest.lvwc("lvconvert", "--splitcache", "--timeout", "0.2", "vg/data", check=5)
    assert "draining" in guest.lvwc("health", check=1).stdout
    guest.throttle(SLOW, 0)
    guest.lvwc("lvchange", "--cachesettings", "cleaner=0", "vg/data")
    guest.lvwc("health")


def test_health_warns_of_a_table_that_a_killed_command_left_loaded(cached):
    tune = ["lvwc", "lvchange", "--cachesettings", "high_watermark=70", "vg/data"]
    tripwire.signal_before(cached, tripwire.Call("suspend", 1), tune).expect(-signal.SIGKILL)
    assert findings(cached) == ["table_loaded"]
    assert "a second table is loaded" in cached.lvwc("health", check=1).stdout
    cached.lvwc("lvchange", "--refresh", "vg/data")
    assert findings(cached) == []


def test_health_warns_of_pmem_in_ssd_mode(guest):
    make_vg(guest, PLAIN[0], guest.pmem_mode(1, "raw"), cached="")
    assert "namespace1.0 runs in the slower ssd mode" in guest.lvwc("health", check=1).stdout


@pytest.mark.spoils_guest
@pytest.mark.full
def test_only_bad_blocks_under_the_cache_are_critical(cached):
    cached.run("echo 400000 1 >/sys/block/pmem0/badblocks")
    cached.lvwc("health")
    cached.run("echo 10000 3 >/sys/block/pmem0/badblocks")
    assert "3 bad blocks" in cached.lvwc("health", check=2).stdout


def test_a_watch_outlives_a_reload_and_the_cache(cached):
    writer = Writer(cached, DATA, 500).start()
    data = cached.start(["lvwc", "status", "--json", "--interval=200ms", "vg/data"])
    picture = cached.start(["lvwc", "status", "--watch", "--interval=0.5", "vg/data"])
    data.wait_for_output("writes_per_second")
    writer.wait_for(300)
    cached.stock("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
    data.wait_for_output('"high_watermark": 70')
    # The kernel times I/O in ticks, and few of these short writes span one.
    timed = re.compile(r'"write_latency_us": [0.]*[1-9]')
    wait_until(lambda: timed.search(data.poll().stdout), "a write that the kernel timed")
    writer.stop()
    cached.stock("lvchange", "-an", "vg/data")
    data.wait_for_output('"absent": [ "vg/data" ]')
    picture.wait_for_output("vg/data: the cache is gone")
    data.signal(signal.SIGINT)
    picture.signal(signal.SIGINT)

    samples = [json.loads(line) for line in data.wait().stdout.splitlines()]
    caches = [cache for sample in samples for cache in sample["caches"]]
    written = [cache["written_blocks"] for cache in caches]
    assert written != sorted(written), "the counters were never reset"
    assert caches[0]["rates"] is None
    rates = [value or 0 for cache in caches[1:] for value in cache["rates"].values()]
    assert min(rates) >= 0
    assert max(rates) < 1e10
    assert 4096 in [cache["rates"]["write_request_bytes"] for cache in caches[1:]]
    assert any(cache["rates"]["write_latency_us"] for cache in caches[1:])
    assert "\x1b" not in picture.wait().stdout


def test_a_terminal_gets_colour_and_its_own_width(cached):
    Writer(cached, DATA, 500).fill()
    watch = ("status", "--count=2", "--interval=50ms")
    for columns, locale in ((80, "C.UTF-8"), (40, "C"), (200, "C")):
        env = {"TERM": "xterm", "LC_ALL": locale}
        text = cached.lvwc(*watch, pty=True, columns=columns, env=env).stdout
        assert COLOUR.search(text)
        assert text.isascii() == (locale == "C")
        assert columns - 8 <= max(map(len, CONTROL.sub("", text).splitlines())) < columns
    plain = cached.lvwc(*watch, pty=True, env={"TERM": "xterm", "NO_COLOR": "1"}).stdout
    assert CONTROL.search(plain)
    assert not COLOUR.search(plain)


def test_bad_input_gets_one_sentence(vg):
    vg.put("/tmp/old.prom", "old\n")
    for command, code, words in (
        (["lvwc", "status", "vg/data"], 5, "vg/data has no writecache;"),
        (["lvwc", "status", "--watch", "vg/dta"], 5, "inactive or does not exist"),
        (["lvwc", "metrics", "-o", "/tmp/old.prom", "vg/data"], 5, "no writecache"),
        (["lvwc", "advise", "vg/fast"], 5, "not active"),
        ([*AS_NOBODY, "lvwc", "status"], 5, "root"),
        ([*AS_NOBODY, "lvwc", "advise", "vg/data"], 5, "root"),
        ([*AS_NOBODY, "lvwc", "metrics", "-o", "/tmp/old.prom"], 5, "root"),
        ([*AS_NOBODY, "lvwc", "health"], 3, "LVWC UNKNOWN: only root"),
    ):
        (line,) = vg.run(command, check=code).output.splitlines()
        assert words in line
    assert vg.read("/tmp/old.prom") == "old\n"

    vg.run("mount -t tmpfs -o size=4k,X-mount.mkdir none /mnt/full; echo old >/mnt/full/old.prom")
    assert "No space" in vg.lvwc("metrics", "-o", "/mnt/full/old.prom", check=5).stderr
    assert vg.run("cd /mnt/full; ls -A; cat *").stdout == "old.prom\nold\n"


def test_node_exporter_serves_the_file_without_root(cached):
    cached.run("mkdir -m 755 /tmp/prom; umask 077; lvwc metrics --dimms -o /tmp/prom/lvwc.prom")
    exporter = cached.start(
        [
            *AS_NOBODY,
            "prometheus-node-exporter",
            "--web.listen-address=127.0.0.1:9100",
            "--collector.disable-defaults",
            "--collector.textfile",
            "--collector.textfile.directory=/tmp/prom",
        ]
    )
    exporter.wait_for_output("Listening on")
    served = cached.run(["curl", "-sS", "--noproxy", "*", "http://127.0.0.1:9100/metrics"]).stdout
    size = dm.cache_status(cached, "vg/data").total * 4096
    assert float(re.search(r'^lvwc_size_bytes{lv="data",vg="vg"} (\S+)', served, re.M)[1]) == size
    assert "\nnode_textfile_scrape_error 0\n" in served


@pytest.mark.full
@pytest.mark.machine(packages=["prometheus"])
def test_promtool_takes_the_metrics_and_the_rules(cached):
    by_hand = f"0 8192 writecache s {PLAIN[0]} {PLAIN[1]} 4096 0"
    cached.run(["dmsetup", "create", "hand", "--table", by_hand])
    # One metric has no sample until a device is lost.
    with scsi_disks(cached, 1) as (disk,):
        cached.run(f"""
            vgcreate -q ill {disk.path} {PLAIN[2]}
            lvcreate -qy -Zn -n data -L 16M ill {disk.path}
            lvconvert -qy --type writecache --cachedevice {PLAIN[2]} --cachesize 8M ill/data
        """)
        disk.pull()
        text = cached.lvwc("metrics", "--dimms").stdout
    labels = f'vg="ill",lv="data",side="origin",device="{disk.path}",state="gone",redundant="no"'
    assert f"\nlvwc_device_lost{{{labels}}} 1\n" in text
    assert not cached.run(["promtool", "check", "metrics"], stdin=text).output
    cached.put("/tmp/lvwc.rules.yml", CONF / "lvwc.rules.yml")
    cached.put("/tmp/alerts.yml", Path(__file__).with_name("alerts.yml"))
    cached.run(["promtool", "check", "rules", "/tmp/lvwc.rules.yml"])
    cached.run(["promtool", "test", "rules", "/tmp/alerts.yml"])
    rules = (CONF / "lvwc.rules.yml").read_text()
    conditions = "|".join(re.findall(r'condition=~?"([^"]+)"', rules)).split("|")
    assert all(f"\n{name}" in text for name in re.findall(r"lvwc_\w+", rules))
    assert all(f'condition="{name}"' in text for name in conditions)
