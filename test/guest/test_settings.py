# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is typed after --cachesettings, and what reaches the kernel."""

import pytest

from harness import ATTACH, PLAIN, dm, make_vg, volumes

WRONG = {
    "high_watermark=10": ["45", "high_watermark=10 low_watermark="],
    "high_watermark=50x": ["50x", "100"],
    "high_watermark=101": ["101", "100"],
    "max_age=99999999999999999999": ["99999999999999999999", "86400000"],
    "high_watermrk=60": ["high_watermrk", "high_watermark"],
    "pause_writeback=100": ["pause_writeback", "ssd"],
}


def tune(guest, settings):
    guest.lvwc("lvchange", "--cachesettings", settings, "vg/data")
    return dm.cache_table(guest, "vg/data").options


def reloaded_by_stock(guest):
    guest.run("lvchange -an vg/data; lvchange -ay vg/data")
    return dm.cache_table(guest, "vg/data").options


@pytest.mark.parametrize("command", [ATTACH, ("lvchange", "vg/data")], ids=["attach", "tune"])
def test_a_wrong_value_changes_nothing(guest, command):
    make_vg(guest, cached=None if command == ATTACH else "")
    for settings, words in WRONG.items():
        with volumes.unchanged(guest):
            # On a terminal, where a prompt would wait until the time is up.
            result = guest.lvwc(*command, "--cachesettings", settings, check=False, pty=True)
        assert result.returncode in (3, 5), result
        assert all(word in result.output for word in words), result


def test_values_as_people_type_them(cached):
    marks = tune(cached, "high_watermark=60,low_watermark=30")
    assert marks == {"high_watermark": 60, "low_watermark": 30}
    marks = tune(cached, " High-Watermark = 70%  low_watermark=35% ")
    assert marks == {"high_watermark": 70, "low_watermark": 35}
    assert tune(cached, "max_age=30s") == {**marks, "max_age": 30000}
    assert tune(cached, "max_age=default") == marks
    assert reloaded_by_stock(cached) == marks


def test_a_flag_set_to_zero_is_off_whichever_tool_loads_it(cached):
    assert tune(cached, "nofua=1") == {"nofua": 1}
    assert "nofua" not in tune(cached, "nofua=0")
    assert "nofua" not in reloaded_by_stock(cached)


def test_a_setting_that_holds_writes_no_metadata(cached):
    tune(cached, "high_watermark=60 low_watermark=30")
    with volumes.unchanged(cached):
        tune(cached, "low_watermark=30")


def test_pause_writeback_outlives_a_write_by_stock(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="")
    assert tune(guest, "pause_writeback=100") == {"pause_writeback": 100}
    guest.stock("vgchange", "--addtag", "rewritten", "vg")
    assert reloaded_by_stock(guest) == {"pause_writeback": 100}
