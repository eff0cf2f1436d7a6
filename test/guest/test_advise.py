# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc advise, under real loads on the slow disk."""

import shlex

from harness import DATA, Writer, dm, wait_until


def advise(guest, duration="3s"):
    return guest.lvwc("advise", "--json", "--duration", duration, "vg/data").json()


def test_synchronous_writes_get_a_cache_by_the_advised_command(vg):
    assert "not enough I/O to tell" in vg.lvwc("advise", "--duration=0.3", DATA).stdout
    assert advise(vg, "0.3")["recommend"] is None

    writer = Writer(vg, DATA, 2000, pause=0, read_back=False).start()
    advice = advise(vg)
    assert (advice["recommend"], advice["preset"]) == (True, "redo-log"), advice
    vg.run([*shlex.split(advice["command"]), "-y"])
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
