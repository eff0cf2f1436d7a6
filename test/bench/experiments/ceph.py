# SPDX-License-Identifier: LGPL-2.1-or-later
"""4 KiB writes to one BlueStore OSD, with its cache attached and detached while it runs."""

import json
import re
import uuid
from collections import defaultdict
from typing import Any

from harness import GIB, Job, wait_until

from .. import volumes
from ..results import Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA

POOL, GROUP = "bench", "1.0"
DEPTHS = (1, 16)
PATIENCE = 180
# A cluster of its own, on the loopback interface and away from the usual ports.
MONITOR = "[v2:127.0.0.1:43300]"
CONFIGURATION = """
[global]
fsid = {fsid}
mon_host = {monitor}
ms_bind_msgr1 = false
ms_bind_port_min = 43301
ms_bind_port_max = 43399
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
run_dir = {home}
crash_dir = {home}
admin_socket =
log_file = {home}/$name.log
mon_cluster_log_file = {home}/cluster.log
mon_data = {home}/mon
mon_data_avail_crit = 0
mgr_data = {home}/mgr
mgr_module_path = {home}/mgr
osd_data = {home}/osd
osd_pool_default_size = 1
osd_pool_default_pg_autoscale_mode = off
osd_crush_chooseleaf_type = 0
osd_memory_target = 1073741824
bluestore_block_path = {device}
[osd]
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
[mgr]
public_addr = 127.0.0.1
"""


class Cluster:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.home = rig, f"{rig.scratch}/ceph"
        self._daemons: list[Job] = []

    def command(self, line: str) -> list[str]:
        program, *arguments = line.split()
        return ["env", "-u", "CEPH_ARGS", program, "-c", f"{self.home}/ceph.conf", *arguments]

    def run(self, line: str) -> str:
        if stopped := [daemon.poll() for daemon in self._daemons if not daemon.running]:
            raise BenchError(f"a Ceph daemon has stopped: {stopped}")
        return self.rig.run(self.command(line), timeout=PATIENCE).stdout

    def start(self, line: str) -> None:
        self._daemons.append(self.rig.start(self.command(line)))

    def create(self) -> None:
        home, fsid, osd = self.home, uuid.uuid4(), uuid.uuid4()
        self.rig.run(f"rm -rf {home}; mkdir -p {home}/{{mon,mgr,osd}}")
        text = CONFIGURATION.format(fsid=fsid, monitor=MONITOR, home=home, device=DATA)
        self.rig.put(f"{home}/ceph.conf", text)
        self.run(f"monmaptool --create --fsid {fsid} --addv a {MONITOR} {home}/monmap")
        self.run(f"ceph-mon --mkfs -i a --monmap {home}/monmap")
        self.start("ceph-mon -f -i a")
        self.run(f"ceph osd new {osd}")
        self.run(f"ceph-osd --mkfs -i 0 --osd-uuid {osd} --no-mon-config")
        self.start("ceph-osd -f -i 0")
        self.run(f"ceph osd pool create {POOL} 1 1")
        self.run(f"rados -p {POOL} create ready")

    def writes(self, depth: int, seconds: int) -> str:
        return f"rados -p {POOL} bench {seconds} write -b 4096 -t {depth} --no-cleanup"

    def deep_scrub(self) -> str:
        """Only a manager can order one, so one runs from here on."""

        def statistics() -> Any:
            dump = self.command("ceph pg dump pgs --format json")
            result = self.rig.run(dump, check=False, timeout=PATIENCE)
            groups = [] if result.returncode else json.loads(result.stdout).get("pg_stats", [])
            return next((group for group in groups if group["state"].startswith("active")), None)

        def scrubbed() -> Any:
            now = statistics()
            return now if now and now["last_deep_scrub_stamp"] != before else None

        self.start("ceph-mgr -f -i a")
        before = wait_until(statistics, "the manager", PATIENCE, every=2)["last_deep_scrub_stamp"]
        self.run(f"ceph pg deep-scrub {GROUP}")
        after = wait_until(scrubbed, "the deep scrub", PATIENCE, every=2)
        sums = after["stat_sum"]
        if sums["num_scrub_errors"] or after["state"] != "active+clean":
            raise BenchError(f"the deep scrub found {sums['num_scrub_errors']} errors: {after}")
        return f"A deep scrub of all {sums['num_objects']:,} objects then found no error."


def _switch_under_load(rig: Rig, cluster: Cluster, argv: list[str], target: str) -> None:
    before = rig.io_counters(DATA)[4]
    load = rig.start(cluster.command(cluster.writes(1, 86400)))
    wait_until(lambda: rig.io_counters(DATA)[4] > before + 50, "rados to write", PATIENCE, 0.5)
    rig.run(argv)
    volumes.expect_target(rig, target)
    if not load.running:
        raise BenchError(f"rados failed during the switch: {load.poll()}")
    load.signal(9)
    load.wait(check=False)


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_vg(rig)
    volumes.create_lv(rig, "fast", 2 * rig.cache_bytes, rig.pmem[0], active=False)
    volumes.create_lv(rig, "data", max(2 * GIB, 16 * rig.cache_bytes), rig.disk)
    cluster = Cluster(rig)
    with rig.hurried():
        cluster.create()

    attach = [*volumes.attach(), "--preset", "ceph-osd"]
    rates: dict[tuple[int, str], Samples] = defaultdict(Samples)
    waits: dict[tuple[int, str], Samples] = defaultdict(Samples)
    busy: dict[tuple[int, str], Samples] = defaultdict(Samples)
    for _ in range(schedule.rounds):
        for rival, argv, target in (
            ("disk", attach, "writecache"),
            ("lvwc", volumes.detach(), "linear"),
        ):
            for depth in DEPTHS:
                with rig.cpu_share(busy[depth, rival]):
                    output = cluster.run(cluster.writes(depth, schedule.seconds(12)))
                figures = dict(re.findall(r"^([\w ()]+): +([\d.e-]+)$", output, re.MULTILINE))
                done, seconds = figures["Total writes made"], figures["Total time run"]
                rates[depth, rival].add(float(done) / float(seconds))
                waits[depth, rival].add(1e3 * float(figures["Average Latency(s)"]))
            with rig.hurried():
                _switch_under_load(rig, cluster, argv, target)

    columns = ["Writes a second", "Times the disk's", "Mean wait, ms", "CPU busy, %"]
    table = Table(["Writes in flight", "OSD on", *columns])
    for case in sorted(rates):
        gain = rates[case] / rates[case[0], "disk"]
        table.add(*case, rates[case], gain, waits[case], busy[case])
    with rig.hurried():
        scrub = cluster.deep_scrub()
    switches = f"Attaches and detaches under the running OSD and its load: {2 * schedule.rounds}."
    return Report([table], notes=[f"{switches} {scrub}"])
