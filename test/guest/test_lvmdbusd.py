# SPDX-License-Identifier: LGPL-2.1-or-later
"""A real lvmdbusd hears of our changes."""

import pytest

from harness import ATTACH, DETACH, wait_until

pytestmark = [
    pytest.mark.full,
    pytest.mark.spoils_guest,
    pytest.mark.machine(packages=["dbus", "lvm2-dbusd"]),
]
SERVICE = "com.redhat.lvmdbus1"
SEND = "dbus-send --system --print-reply=literal"
SEGMENT_TYPE = f"""
    path=$({SEND} --dest={SERVICE} /com/redhat/lvmdbus1/Manager \\
        {SERVICE}.Manager.LookUpByLvmId string:vg/data)
    {SEND} --dest={SERVICE} $path org.freedesktop.DBus.Properties.Get \\
        string:{SERVICE}.LvCommon string:SegType
"""
IS_RUNNING = (
    f"{SEND} --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner string:{SERVICE}"
)


def shows(guest, segment_type):
    return segment_type in guest.run(SEGMENT_TYPE, check=False).stdout.split()


def test_the_daemon_shows_an_attach_and_a_detach(vg):
    vg.run("mkdir -p /run/dbus /run/lock/lvm; dbus-daemon --system --fork")
    for change in (ATTACH, DETACH):
        assert "lvmdbusd" not in vg.lvwc(*change).stderr
    assert "false" in vg.run(IS_RUNNING).stdout
    vg.start("exec lvmdbusd")
    wait_until(lambda: "true" in vg.run(IS_RUNNING).stdout and shows(vg, "linear"), "lvmdbusd", 120)

    vg.lvwc(*ATTACH)
    wait_until(lambda: shows(vg, "writecache"), "the attach")
    vg.lvwc(*DETACH)
    wait_until(lambda: shows(vg, "linear"), "the detach")
