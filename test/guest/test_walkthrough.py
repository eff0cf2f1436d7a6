# SPDX-License-Identifier: LGPL-2.1-or-later
"""The way of docs/postgresql.md, by the commands that lvwc prints. -s shows the output."""

import pytest

from harness import DATA, SLOW, dm, volumes
from harness.machine import TWO_SOCKETS
from harness.remedies import recommended

WAL = "/mnt/data/wal"
AS_POSTGRES = "runuser -u postgres --"
ROWS = f"{AS_POSTGRES} psql -Atc 'select count(*) from log'"


def show(guest, command):
    shown = guest.run(command, pty=True, env={"TERM": "xterm", "NO_COLOR": "1", "LANG": "C.UTF-8"})
    print(f"# {command}\n{shown.stdout}")
    return shown.stdout.replace("\r", "")


@pytest.mark.full
@pytest.mark.spoils_guest
@pytest.mark.time_limit(600)
@pytest.mark.machine(
    packages=["ansible-core", "postgresql", "python3-apt", "systemd"], qemu_args=TWO_SOCKETS
)
def test_from_a_raw_nvdimm_to_a_cached_wal(guest):
    guest.pmem_mode(0, "raw")
    guest.pmem_mode(1, "raw")
    guest.run(
        f"vgcreate -q vg {SLOW}; lvcreate -q -Zn -n data -L 512M vg; mkfs.ext4 -qb4096 {DATA}"
    )
    volumes.mount(guest)
    guest.put("/tmp/insert.sql", "insert into log values (1);\n")
    guest.run(
        f"""
        chmod 755 /mnt/data; install -d -o postgres {WAL}
        pg_createcluster --start $(ls /usr/lib/postgresql) walk -- --waldir {WAL} --no-sync
        pg_lsclusters -h | awk '$2 == "walk" {{ print $3 }}' >/tmp/port
    """,
        timeout=300,
    )
    env = {"PGPORT": guest.read("/tmp/port").strip()}
    guest.run(f"{AS_POSTGRES} psql -c 'create table log (n int)'", env=env)
    load = guest.start(f"exec {AS_POSTGRES} pgbench -n -f /tmp/insert.sql -T 600 -P 1", env=env)
    load.wait_for_output("progress: 2")

    advise = f"lvwc advise --duration 5s {WAL}"
    devices = recommended(show(guest, advise))[-1]
    show(guest, recommended(show(guest, devices))[0])
    attach = recommended(show(guest, advise))[-1]
    show(guest, f"{attach} --test")
    show(guest, attach)
    assert dm.cache_table(guest, "vg/data").mode == "p"
    assert "the cache helps" in show(guest, advise)
    for command in ("lvwc status", "lvwc status --count 6", "lvwc history"):
        show(guest, command)

    rows = int(guest.run(ROWS, env=env).stdout)
    assert load.running, load.poll()
    assert int(guest.run(ROWS, env=env).stdout) > rows
    print(load.poll().stderr)
