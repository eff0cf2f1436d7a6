# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc advise, under real loads on the slow disk."""

import shlex

import pytest

from harness import ATTACH, DATA, PLAIN, PMEM, SLOW, Writer, dm, make_vg, volumes, wait_until
from harness.machine import TWO_SOCKETS
from harness.mirrors import legs
from harness.remedies import recommended

AGREEING = {"pty": True, "stdin": "y\n"}


def advise(guest, duration="3s", volume="vg/data"):
    return guest.lvwc("advise", "--json", "--duration", duration, volume).json()


def busy_volume(guest):
    """The volume group has only the slow disk."""
    guest.run(f"vgcreate -q vg {SLOW}; lvcreate -q -Zn -n data -L 512M vg")
    return Writer(guest, DATA, 500, pause=0, read_back=False).start()


def follow(guest, writer, *words, **terminal):
    """Run the advised command, which must have these words, as it is printed."""
    advice = advise(guest, "1.5s")
    assert all(word in (advice["command"] or "") for word in words), advice
    guest.run(advice["command"], **terminal)
    assert dm.is_cached(guest, "vg/data")
    writer.verify()


def test_synchronous_writes_get_a_cache_by_the_advised_command(vg):
    assert "not enough I/O to tell" in vg.lvwc("advise", "--duration=0.3", DATA).stdout
    assert advise(vg, "0.3")["recommend"] is None

    writer = Writer(vg, DATA, 2000, pause=0, read_back=False).start()
    advice = advise(vg)
    assert (advice["recommend"], advice["preset"]) == (True, "redo-log"), advice
    vg.run(advice["command"])
    assert dm.cache_table(vg, "vg/data").options["high_watermark"] == 10
    advice = advise(vg, "2s")
    assert (advice["cached"], advice["recommend"]) == (True, True), advice
    writer.verify()


def test_random_reads_get_none(vg):
    def reads():
        return int(vg.run(f"cat /sys/block/$(basename $(realpath {DATA}))/stat").stdout.split()[0])

    before = reads()
    vg.start(shlex.split(f"fio --name=r --filename={DATA} --rw=randread --direct=1 --readonly"))
    wait_until(lambda: reads() > before + 100, "fio to start")
    advice = advise(vg, "2s")
    assert (advice["recommend"], advice["command"]) == (False, None), advice
    assert advice["pattern"] == "read_bound"

    vg.stock("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
    advice = advise(vg, "2s")
    assert advice["recommend"] is False, advice
    assert advice["command"] == "lvwc lvconvert --splitcache vg/data"


def test_a_blank_nvdimm_is_named_with_a_size_that_fits(guest):
    follow(guest, busy_volume(guest), "--cachedevice /dev/pmem", "--cachesize 248m")


@pytest.mark.full
def test_an_ssd_serves_where_the_pmem_is_taken(guest):
    writer = busy_volume(guest)
    guest.run(f"mkswap -q {PMEM[0]}; mkswap -q {PMEM[1]}")
    assert advise(guest, "1.5s")["command"] is None
    rotational = "/sys/block/vdc/queue/rotational"
    guest.run(f"echo 0 >{rotational}")
    try:
        follow(guest, writer, f"--cachedevice {PLAIN[1]}", **AGREEING)
    finally:
        guest.run(f"echo 1 >{rotational}")


@pytest.mark.full
def test_a_redundant_origin_gets_a_mirror(guest):
    guest.run(f"""
        vgcreate -q vg {SLOW} {PLAIN[0]}; lvcreate -q -Zn -m1 --nosync -n data -L 512M vg
    """)
    writer = Writer(guest, DATA, 500, pause=0, read_back=False).start()
    advice = advise(guest, "1.5s")
    guest.run(advice["command"])
    guest.run(recommended(" ".join(advice["reasons"]))[-1] + " -y")
    assert legs(guest) == list(PMEM)

    guest.lvwc("lvconvert", "--uncache", "vg/data")
    guest.run(f"vgreduce -q vg {' '.join(PMEM)}; mkswap -q {PMEM[0]}; mkswap -q {PMEM[1]}")
    rotational = "/sys/block/vd[cd]/queue/rotational"
    guest.run(f"echo 0 | tee {rotational}")
    try:
        follow(guest, writer, "--cachemirrors 1", **AGREEING)
    finally:
        guest.run(f"echo 1 | tee {rotational}")
    assert legs(guest) == list(PLAIN[1:3])


@pytest.mark.full
def test_a_divided_nvdimm_gets_another_partition(guest):
    guest.run(f"""
        mkswap -q {PMEM[1]}; vgcreate -q other {PLAIN[0]}; lvcreate -q -Zn -n data -L 8M other
        lvwc lvconvert -y --type writecache --cachedevice {PMEM[0]} --partition --cachesize 8M \\
            other/data
    """)
    follow(guest, busy_volume(guest), f"{PMEM[0]} --partition")


@pytest.mark.full
@pytest.mark.machine(qemu_args=TWO_SOCKETS)
def test_the_nvdimm_on_the_disk_s_numa_node_is_preferred(guest):
    writer = busy_volume(guest)
    for pmem in ("pmem0", "pmem1"):
        node = guest.read(f"/sys/block/{pmem}/device/numa_node")
        guest.run(f"echo {node.strip()} >/sys/block/vda/device/../numa_node")
        assert f"/dev/{pmem} " in advise(guest, "1.5s")["command"]
    writer.verify()


@pytest.mark.full
def test_a_dm_cache_makes_way(vg):
    vg.stock("lvconvert", "-y", "--type", "cache", "--cachevol", "fast", "vg/data")
    assert "vg/fast_cvol is the dm-cache of vg/data" in vg.lvwc(*ATTACH, check=5).stderr
    writer = Writer(vg, DATA, 500, pause=0, read_back=False).start()
    follow(vg, writer, "--uncache vg/data && ", PMEM[0], **AGREEING)


def test_a_cache_on_its_origin_s_disk_does_not_help(guest):
    writer = busy_volume(guest)
    guest.lvwc(*ATTACH[:4], "--cachedevice", SLOW, "--cachesize", "32M", "vg/data")
    advice = advise(guest, "1.5s")
    assert (advice["recommend"], advice["pattern"]) == (False, "same_disk"), advice
    writer.verify()


def test_a_path_stands_for_the_volume_under_it(guest):
    make_vg(guest, PLAIN[0], size="64M", mkfs="mkfs.ext4 -q")
    folder = volumes.mount(guest)
    guest.run(f"touch {folder}/log; ln -s {folder}/log link")
    for path in (folder, f"{folder}/log", "./link", guest.run(["realpath", DATA]).stdout.strip()):
        assert advise(guest, "0.1", path)["volume"] == "vg/data"
    for path, code, said in (("/etc", 5, "no logical volume"), ("/nowhere", 3, "No such file")):
        assert said in guest.lvwc("advise", path, check=code).stderr
