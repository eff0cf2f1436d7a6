# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc history, over the commands of both tools."""

import pytest

from harness import ATTACH, DATA, PLAIN, PMEM, Writer, dm, make_vg
from harness.remedies import recommended


@pytest.mark.both_debians
def test_each_change_is_shown_once_with_its_command(guest):
    make_vg(guest, PLAIN[0])
    guest.stock("lvcreate", "-Zn", "-n", "other", "-L4M", "vg", PLAIN[0])
    assert "no writecache" in guest.lvwc("history").stdout
    steps = {
        f"lvwc {' '.join(ATTACH)}": "attached",
        "lvchange --cachesettings high_watermark=70 vg/data": "tuned",
        "lvwc lvchange --cachesettings 'max_age=30s low_watermark=5' vg/data": "tuned",
        "lvwc replace --cachesize 240M vg/data": "replaced",
        "lvwc lvconvert --uncache vg/data": "detached",
    }
    started = int(guest.run("date +%s").stdout)
    for command in list(steps)[:-1]:
        guest.run(command)
    table = dm.cache_table(guest, "vg/data")
    Writer(guest, DATA, 50).fill()
    (again,) = recommended(guest.run(list(steps)[-1]).stdout)
    guest.run(again)
    assert dm.cache_table(guest, "vg/data").options == table.options
    guest.run("lvrename vg data logs; lvremove -y vg/logs")
    # lvremove commits a detach first.
    steps |= {again: "attached", "lvremove -y vg/logs": "detached"}

    events = guest.lvwc("history", "--json", "vg").json()["events"]
    assert [(each["command"], each["event"]) for each in events] == list(steps.items())
    times = [each["time"] for each in events]
    assert [started, *times] == sorted([started, *times])
    assert events[1]["text"] == "high_watermark from 50% (default) to 70%"
    replaced = events[3]
    assert [replaced[side]["cache_size"] >> 20 for side in ("before", "after")] == [32, 240]
    assert events[4]["before"] == replaced["after"]
    assert replaced["after"]["cache_devices"] == [PMEM[0]]

    assert "\n  # lvremove -y vg/logs\n" in guest.lvwc("history", "vg/logs").stdout
    assert guest.lvwc("history", "--json", "vg/other").json() == {"events": []}
    assert "did you mean" in guest.lvwc("history", "vg/othre", check=5).stderr
    assert "lvwc replace --cachesize 240M" in guest.stock("vgcfgrestore", "--list", "vg").stdout
