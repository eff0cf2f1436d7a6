# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whenever the power fails, stock LVM alone brings the volume back whole."""

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    MIB,
    PLAIN,
    SLOW,
    WriteLog,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
)
from harness.drain import backlog, hurry, start_drain

HEADER_AT = 4096


def cut_power(guest):
    guest.power_cut()
    guest.boot()
    guest.stock("vgchange", "-ay", "vg")


def test_stock_takes_over_our_dirty_cache(vg):
    vg.lvwc(*ATTACH, "--cachesettings", "high_watermark=70 low_watermark=20")
    writer = Writer(vg, DATA, 2000, pause=0).start()
    writer.wait_for(1000)
    cut_power(vg)
    assert dm.cache_table(vg, "vg/data").mode == "p"
    assert dm.cache_status(vg, "vg/data").used
    writer.verify()
    hurry(vg)
    vg.stock("lvextend", "-L", "+64M", "vg/data", SLOW)
    tail = Writer(vg, DATA, 50, offset=512 * MIB).fill()
    vg.stock(*DETACH)
    writer.verify()
    tail.verify()
    volumes.assert_detached(vg)


def test_in_the_middle_of_a_drain(guest):
    writer = backlog(guest).start()
    start_drain(guest)
    writer.wait_for(20)
    cut_power(guest)
    assert dm.cache_status(guest, "vg/data").used
    hurry(guest)
    writer.verify()
    guest.lvwc(*DETACH)
    writer.verify()
    volumes.assert_detached(guest)


@pytest.mark.full
@pytest.mark.time_limit(1200)
@pytest.mark.parametrize("command", [ATTACH, DETACH], ids=["attach", "detach"])
def test_around_each_switch_and_commit(guest, command):
    def prepare():
        guest.reset()
        make_vg(guest, cached=None if command == ATTACH else "")
        return Writer(guest, DATA, 16, stride=2).fill().start()

    prepare()
    calls = tripwire.trace(guest, ["lvwc", *command])
    for call in (call for call in calls if call.kind in ("suspend", "resume", "remove", "write")):
        print(f"cutting the power before {call}")
        writer = prepare()
        tripwire.pause_before(guest, call, ["lvwc", *command])
        cut_power(guest)
        writer.verify()
        guest.lvwc(*command)
        writer.verify()


class Recording:
    """The writes of an attach, of 12 blocks through the cache, and of a detach."""

    def __init__(self, guest):
        self.log = log = WriteLog(guest, PLAIN[0], PLAIN[1])
        make_vg(guest, *log.paths, size="32M", cache_size="4M")
        self.before = Writer(guest, DATA, 12, offset=MIB).fill()
        self.header = {at: log.medium.read(at + HEADER_AT, 512) for at in log.starts}
        log.start()
        guest.lvwc(*ATTACH)
        self.cached = Writer(guest, DATA, 12, stride=2).fill()
        log.mark("acknowledged")
        guest.lvwc(*DETACH)
        guest.stock("vgchange", "-an", "vg")
        self.writes = log.stop()

    def pv_of(self, write):
        """The start of the PV whose metadata area this is a write to, if any."""
        starts = (at for at in self.log.starts if write.data and 0 <= write.offset - at < MIB)
        return next(starts, None)

    def header_writes(self):
        """The indexes of the writes that change the header of a metadata area."""
        header = dict(self.header)
        for index, write in enumerate(self.writes):
            if (pv := self.pv_of(write)) and write.offset <= pv + HEADER_AT:
                new = write.data[pv + HEADER_AT - write.offset :][:512]
                if new and new != header[pv]:
                    header[pv] = new
                    yield index


def assert_stock_reads(guest, recording, count):
    print(f"replaying {count} of {len(recording.writes)} writes")
    prefix = recording.writes[:count]
    recording.log.replay(prefix)
    guest.stock("lvchange", "-ay", "vg/data")
    recording.before.verify()
    if any(write.mark == "acknowledged" for write in prefix):
        recording.cached.verify()
    guest.stock("vgchange", "-an", "vg")


def test_each_commit_is_flushed_in_order_and_read_by_stock(guest):
    recording = Recording(guest)
    writes, headers = recording.writes, list(recording.header_writes())
    assert len(headers) >= 4
    for index in headers:
        text = max(i for i in range(index) if i not in headers and recording.pv_of(writes[i]))
        assert any(write.is_flush for write in writes[text + 1 : index + 1]), "text, then a flush"
        assert_stock_reads(guest, recording, index + 1)


@pytest.mark.full
@pytest.mark.time_limit(1200)
def test_every_prefix_of_the_writes_is_read_by_stock(guest):
    recording = Recording(guest)
    for index, write in enumerate(recording.writes):
        if write.data:
            assert_stock_reads(guest, recording, index + 1)
