# SPDX-License-Identifier: LGPL-2.1-or-later
"""PostgreSQL with its WAL on the bare disk, on the cache and on pmem; then a power cut."""

import re
from collections import defaultdict

from harness import Job, wait_until

from .. import volumes
from ..guest_rig import GuestRig
from ..results import Bars, Report, Samples, Table
from ..rig import VG, BenchError, Rig
from ..schedule import Schedule

WAL_VOLUMES = {"disk": "bare", "lvwc": "data", "pmem": "direct"}
INSERT = "BEGIN;\nINSERT INTO pgbench_history (tid, delta) VALUES (1, 1);\nEND;\n"
LOADS = {
    "TPC-B, 1 client": "-b tpcb-like -c 1",
    "One insert, 1 client": "-f insert.sql -c 1",
    "One insert, 8 clients": "-f insert.sql -c 8",
}
COMMITS_BEFORE_THE_CUT = 2000


class Server:
    """A cluster of its own in the scratch folder, which listens on a socket there only."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.home = rig, f"{rig.scratch}/postgres"
        self._programs = rig.run("ls -dv /usr/lib/postgresql/*/bin").stdout.split()[-1]
        self._job: Job | None = None

    def command(self, line: str) -> str:
        user = "setpriv --reuid=postgres --regid=postgres --clear-groups"
        env = f"env -i PGHOST={self.home} PGDATA={self.home}/data"
        return f"cd {self.home}; exec {user} {env} {self._programs}/{line}"

    def create(self) -> None:
        self.rig.run(f"rm -rf {self.home}; install -d -o postgres {self.home}")
        self.rig.put(f"{self.home}/insert.sql", INSERT)
        self.rig.run(f"chown -R postgres {self.home}")
        self.rig.run(self.command("initdb --no-sync --locale=C --wal-segsize=4"))
        self.start()
        self.rig.run(self.command("pgbench -i -q -I dtGp"))
        self.stop()
        self.rig.run(f"cd {self.home}; mv data/pg_wal wal; ln -s ../wal data/pg_wal")

    def start(self) -> None:
        limits = f"-c min_wal_size=16MB -c max_wal_size={self.rig.cache_bytes // 1024}kB"
        line = f"postgres -k {self.home} -c listen_addresses= -c autovacuum=off {limits}"
        self._job = self.rig.start(self.command(line))
        self._job.wait_for_output("ready to accept connections", timeout=300)

    def stop(self) -> None:
        if self._job:
            self.rig.run(["kill", "-INT", self._job.pid])
            self._job.wait(300)

    def move_wal(self, folder: str) -> None:
        self.rig.run(f"""
            cd {self.home}/data
            now=$(realpath pg_wal)
            [ "$now" = {folder}/wal ] || mv "$now" {folder}/wal
            ln -sfn {folder}/wal pg_wal
            sync -f {folder} .
        """)

    def query(self, sql: str) -> str:
        return self.rig.run(self.command(f"psql -XAtq -c '{sql}'")).stdout.strip()

    def pgbench(self, options: str, seconds: int) -> tuple[float, float]:
        """Transactions a second, and milliseconds for a commit."""
        line = f"pgbench -n -r -M prepared -T {seconds} {options}"
        output = self.rig.run(self.command(line)).stdout
        rate, commit = (
            re.search(r"tps = (\S+)", output),
            re.search(r"([\d.]+)( +\d+)? +END;", output),
        )
        if not rate or not commit:
            raise BenchError(f"pgbench gave no figures:\n{output}")
        return float(rate[1]), float(commit[1])


def _mount(rig: Rig, rival: str) -> str:
    folder = f"{rig.scratch}/mnt/{rival}"
    mount = ["mount", f"/dev/{VG}/{WAL_VOLUMES[rival]}", folder, "-o"]
    # Without DAX, as on raw or sector-mode pmem, the page cache is used.
    if rival != "pmem" or rig.run([*mount, "X-mount.mkdir,dax"], check=False).returncode:
        rig.run([*mount, "X-mount.mkdir"])
    return folder


def _create_volumes(rig: Rig) -> dict[str, str]:
    volumes.create_vg(rig)
    volumes.create_lv(rig, "fast", rig.cache_bytes, rig.pmem[0], active=False)
    for rival, name in WAL_VOLUMES.items():
        device = rig.pmem[0] if rival == "pmem" else rig.disk
        path = volumes.create_lv(rig, name, 2 * rig.cache_bytes, device)
        rig.run(["mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0", path])
    rig.run([*volumes.attach(), "--preset", "redo-log"])
    return {rival: _mount(rig, rival) for rival in WAL_VOLUMES}


def _cut_power(rig: GuestRig, server: Server, folder: str) -> str:
    """A client prints each row's number after its commit. The host reads that up to the cut."""
    with rig.hurried():
        server.move_wal(folder)
    server.start()
    server.query("CREATE TABLE commits (id serial)")
    psql = server.command("psql -XAtq -v ON_ERROR_STOP=1")
    client = rig.start(f"yes 'INSERT INTO commits DEFAULT VALUES RETURNING id;' | ({psql})")
    wait_until(lambda: client.poll().stdout.count("\n") > COMMITS_BEFORE_THE_CUT, "commits", 300)
    printed = client.poll()
    rig.cut_power_and_boot()
    if printed.returncode is not None:
        raise BenchError(f"the client ended before the power cut: {printed}")
    acknowledged = set(printed.stdout.split("\n")[:-1])

    dirty = rig.run(["lvwc", "check", "--json", volumes.VOLUME]).json()["dirty_blocks"]
    with rig.hurried():
        rig.run(["lvm", "vgchange", "-ay", VG])
        _mount(rig, "lvwc")
        rig.run(f"rm -f {server.home}/data/postmaster.pid {server.home}/.s.PGSQL.*")
        server.start()
    lost = acknowledged - set(server.query("SELECT id FROM commits").split())
    server.stop()
    if lost:
        raise BenchError(f"{len(lost)} of {len(acknowledged)} commits were LOST in the power cut")
    return (
        f"Power cut under load, with {dirty:,} blocks only in the cache: after activation by stock "
        f"LVM and recovery, all {len(acknowledged):,} acknowledged commits were there."
    )


def run(rig: Rig, schedule: Schedule) -> Report:
    with rig.hurried():
        folders = _create_volumes(rig)
    server = Server(rig)
    server.create()
    rates = {load: defaultdict[str, Samples](Samples) for load in LOADS}
    commits = {load: defaultdict[str, Samples](Samples) for load in LOADS}
    busy = {load: defaultdict[str, Samples](Samples) for load in LOADS}
    for rival in schedule.alternate(WAL_VOLUMES):
        with rig.hurried():
            server.move_wal(folders[rival])
        server.start()
        for load, options in LOADS.items():
            with rig.cpu_share(busy[load][rival]):
                rate, commit = server.pgbench(options, schedule.seconds(6))
            rates[load][rival].add(rate)
            commits[load][rival].add(commit)
        server.stop()

    columns = ["Transactions a second", "Times the disk's", "Commit, ms", "CPU busy, %"]
    table = Table(["Load", "WAL on", *columns])
    for load, by_rival in rates.items():
        for rival, samples in by_rival.items():
            gain = samples / by_rival["disk"]
            table.add(load, rival, samples, gain, commits[load][rival], busy[load][rival])
    panels = [
        Bars(title, unit, {load: dict(by_rival) for load, by_rival in figures.items()})
        for title, unit, figures in (
            ("pgbench, by where the WAL is", "transactions a second", rates),
            ("Mean wait for a commit", "ms", commits),
        )
    ]
    if isinstance(rig, GuestRig):
        return Report([table], panels, [_cut_power(rig, server, folders["lvwc"])])
    return Report([table], panels, ["The power is cut only in a guest."])
