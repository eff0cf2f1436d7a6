# SPDX-License-Identifier: LGPL-2.1-or-later
"""An evacuation moves every cache of LVM's off a device, and says what is still there."""

import re

import pytest

from harness import DATA, PLAIN, PMEM, Writer, dm, make_vg, server, volumes
from harness.server import assert_layout, attach, make_server, volume
from harness.volumes import refused

EVACUATE = ("evacuate", "-y", *PMEM)


def test_nothing_moves_unless_all_will_fit(guest):
    make_server(guest, 3, cached=2)
    assert "same device" in refused(guest, "evacuate", "-y", PMEM[0], PMEM[0], code=3)
    with volumes.unchanged(guest):
        plans = guest.lvwc(*EVACUATE, "--test", "--json").json()["plans"]
    assert [plan["volume"] for plan in plans] == [volume(0), volume(1), PMEM[0]]
    assert [plan["after"]["cache_devices"] for plan in plans[:2]] == [
        [f"{PMEM[1]}p1"],
        [f"{PMEM[1]}p2"],
    ]
    assert "would be free" in plans[2]["summary"]
    # This leaves room for one of the two.
    guest.lvwc(*attach(2, PMEM[1], "232M"))
    assert "lacks the room" in refused(guest, *EVACUATE)


def test_a_move_does_not_scan_every_device_again(guest):
    make_server(guest, 3, cached=2)
    result = guest.lvwc(*EVACUATE, "-v")
    moves = result.stderr[
        result.stderr.index("cut the partition") : result.stderr.rindex("delete the partition")
    ]
    assert moves.count("running lvm vgextend") == 2
    # A scan is trusted for half a minute.
    assert moves.count("running lvm pvs") <= result.seconds // 30, result
    assert_layout(guest, pmem1=["osd0", "osd1"])


def test_a_whole_device_with_other_volumes_stays_until_they_are_moved(guest):
    make_vg(guest, PLAIN[0], cached="high_watermark=70")
    guest.run(f"lvcreate -q -Zn -n logs -L 4M vg {PMEM[0]}")
    writer = Writer(guest, DATA, 64, pause=0.05).fill().start()
    result = guest.lvwc(*EVACUATE)
    assert "still in use" in result.stdout
    assert server.pvs(guest) == dict.fromkeys(PMEM, "vg")
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}
    commands = [line for line in result.stderr.splitlines() if line.startswith("  ")]
    assert [command.split()[0] for command in commands] == ["lvchange", "lvextend", "pvmove"]
    guest.run("\n".join(commands) + " -i0 --config global/use_lvmpolld=0")
    assert "-y" in guest.lvwc("evacuate", *PMEM, check=5).stderr
    assert PMEM[0] in server.pvs(guest)
    assert "is now free" in guest.lvwc(*EVACUATE).stdout
    assert server.pvs(guest) == {PMEM[1]: "vg"}
    writer.verify()
    assert not guest.lvwc(*EVACUATE, "--json").json()["changed"]


@pytest.mark.full
def test_a_pv_that_a_cut_vgreduce_left_outdated_is_freed(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PMEM[0]}
        head -c 1M {PMEM[0]} >/tmp/head
        vgreduce -q vg {PMEM[0]}
        dd if=/tmp/head of={PMEM[0]} conv=fsync status=none
    """)
    assert "is now free" in guest.lvwc(*EVACUATE).stdout
    server.assert_layout(guest)


@pytest.mark.full
def test_a_backup_file_is_renewed_only_if_it_is_behind_and_ours_to_write(guest):
    make_server(guest, 1, cached=1)
    guest.lvwc(*EVACUATE)
    path = "/etc/lvm/backup/osd0"
    current = guest.read(path)

    def is_renewed(pattern, replacement):
        planted = re.sub(pattern, replacement, current, count=1)
        assert planted != current
        guest.put(path, planted)
        guest.lvwc(*EVACUATE)
        return guest.read(path) != planted

    assert is_renewed(r"seqno = \d+", "seqno = 1")
    assert not is_renewed(r"seqno = \d+", "seqno = 999")
    assert not is_renewed(r'id = "[^-]+', 'id = "others')
    guest.run("vgchange -an osd0; vgexport osd0")
    assert not is_renewed(r"seqno = \d+", "seqno = 1")


@pytest.mark.full
def test_groups_on_partitions_made_by_hand_move_and_leave_those(guest):
    make_server(guest, 2)
    guest.run(f"printf ',32M\\n,32M\\n' | sfdisk -q --label gpt {PMEM[0]}; udevadm settle")
    for index in range(2):
        place = ("--cachedevice", f"{PMEM[0]}p{index + 1}", "--cachesize", "8M")
        guest.lvwc("lvconvert", "-y", "--type", "writecache", *place, volume(index))
    writers = [server.writer(guest, index).start() for index in range(2)]
    guest.lvwc(*EVACUATE, "--sorted", "--timeout", "2min")
    assert server.pvs(guest) == {f"{PMEM[1]}p1": "osd0", f"{PMEM[1]}p2": "osd1"}
    assert len(server.partitions(guest, PMEM[0])) == 2
    for writer in writers:
        writer.verify()


@pytest.mark.full
def test_a_move_that_times_out_does_not_stop_the_other(guest):
    make_server(guest, 2, cached=2)
    writer = Writer(guest, f"/dev/{volume(0)}", 600, stride=2).fill()
    guest.throttle(PLAIN[0], 40)
    assert "keep it in the machine" in guest.lvwc(*EVACUATE, "--timeout", "3s", check=5).stderr
    assert server.pvs(guest)[f"{PMEM[0]}p1"] == "osd0"
    assert f"{PMEM[0]}p2" not in server.pvs(guest)
    guest.throttle(PLAIN[0], 0)
    guest.lvwc(*EVACUATE)
    assert_layout(guest, pmem1=["osd0", "osd1"])
    writer.verify()


def test_one_question_follows_the_warnings_and_names_all_that_goes(guest):
    make_server(guest, 2, cached=1)
    guest.run(f"""
        lvwc {" ".join(attach(1))}
        lvconvert -qy --uncache {volume(1)}
        lvcreate -q -Zn -n logs -L 4M osd1 {PMEM[0]}p2
        echo ,4M,108fb24f-ae25-4cce-92bd-795c41fb8b94 |
            sfdisk -q --no-reread --no-tell-kernel --append {PMEM[0]}
        partx --update {PMEM[0]}; udevadm settle; pvcreate -q {PMEM[0]}p3
    """)
    with volumes.unchanged(guest):
        asked = guest.lvwc("evacuate", *PMEM, pty=True, stdin="n\n", columns=300, check=5).stdout
    before = asked.split("[y/N]")[0]
    assert f"{PMEM[0]}p2 stays in the volume group osd1" in before
    for gone in ("cachevol osd0/block_cache", f"partition {PMEM[0]}p1", f"PV {PMEM[0]}p3"):
        assert gone in before
    done = guest.lvwc("evacuate", *PMEM, pty=True, stdin="y\n", columns=300).stdout
    assert done.count("[y/N]") == 1
    assert done.count("stays in the volume group") == 1
    assert server.partitions(guest, PMEM[0]) == [f"{PMEM[0]}p2"]


def test_the_question_names_data_without_a_signature_on_the_new_device(guest):
    make_vg(guest, PLAIN[0], cached="")
    guest.run(f"yes | head -c 64K >{PMEM[1]} || :; sync {PMEM[1]}")
    message = refused(guest, "evacuate", *PMEM)
    assert f"what is on {PMEM[1]}" in message
    assert f"PV {PMEM[0]}" in message


@pytest.mark.full
def test_what_appears_after_the_question_is_asked_about_and_can_be_declined(guest):
    make_vg(guest, PLAIN[0], cached="")
    guest.lvwc(
        "lvcreate",
        "-y",
        "--type",
        "writecache",
        "-n",
        "logs",
        "-L",
        "8M",
        "vg",
        PLAIN[0],
        "--cachedevice",
        PMEM[0],
        "--cachesize",
        "8M",
    )
    scribble = f"echo data | dd of={PMEM[1]} conv=fsync status=none"
    answers = f"until grep -qs y/N /tmp/said; do sleep 0.2; done; {scribble}; echo y; echo n"
    said = guest.run(
        f"({answers}) | script -qfec 'lvwc evacuate {' '.join(PMEM)}' /tmp/said", check=5
    ).stdout
    assert said.count("[y/N]") == 2
    assert f"what is on {PMEM[1]}" in said.split("[y/N]")[1]
    assert guest.medium(PMEM[1]).read(0, 5) == b"data\n"
    assert server.pvs(guest) == {PMEM[0]: "vg"}
