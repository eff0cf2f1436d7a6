# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is checked before an attach, and before any prompt or write."""

import contextlib
import re
import signal

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, PMEM, SLOW, Writer, dm, make_vg, tripwire, volumes
from harness.volumes import refused

UNCONFIRMED = tuple(word for word in ATTACH if word != "-y")
LARGE_BLOCKS = ("--cachesettings", "block_size=4096")


def sector_size(guest):
    return int(guest.run(["blockdev", "--getss", DATA]).stdout)


def partition(guest):
    guest.run(["sfdisk", "-q", "--no-tell-kernel", DATA], stdin="label: gpt\n,64M\n")


@contextlib.contextmanager
def afterwards(guest, script):
    """Undoes what a reset does not."""
    try:
        yield
    finally:
        guest.take_down(script)


def test_the_kernel_target_is_loaded_or_named(vg):
    blocker = "/run/modprobe.d/test.conf"
    with afterwards(vg, f"rm -f {blocker}; modprobe dm_writecache"):
        vg.run(["rmmod", "dm_writecache"])
        vg.put(blocker, "install dm_writecache /bin/false\n")
        assert "dm-writecache" in refused(vg, *ATTACH)
        vg.run(["rm", blocker])
        vg.lvwc(*ATTACH)
        volumes.assert_cached(vg)


def test_a_signature_on_the_cachevol_is_named_and_needs_consent(vg):
    vg.run("lvchange -ay vg/fast; mkfs.ext4 -q /dev/vg/fast; lvchange -an vg/fast")
    message = refused(vg, *UNCONFIRMED)
    assert "ext4" in message
    assert re.search(r"-y\b|--yes", message)
    with volumes.unchanged(vg):
        assert "ext4" in vg.lvwc(*UNCONFIRMED, pty=True, stdin="n\n", check=5).output
    vg.lvwc(*UNCONFIRMED, pty=True, stdin="y\n")
    vg.lvwc(*DETACH)
    vg.run("lvchange -ay vg/fast")
    assert not vg.run(["wipefs", "/dev/vg/fast"]).stdout


def test_an_open_cachevol_is_refused(vg):
    vg.stock("lvchange", "-ay", "vg/fast")
    vg.start("exec </dev/vg/fast; echo open; exec sleep 999").wait_for_output("open")
    assert "vg/fast" in refused(vg, *ATTACH, "--force")


def test_the_cachevol_of_another_volume_is_refused(cached):
    Writer(cached, DATA, 10).fill()
    cached.stock("lvcreate", "-n", "other", "-L", "8M", "vg", SLOW)
    for name in ("fast", "fast_cvol"):
        attach = ("lvconvert", "-y", "--type", "writecache", "--cachevol", name, "vg/other")
        assert "fast" in refused(cached, *attach, "--force", "--discard-cached-writes")


def test_swapped_arguments(guest):
    make_vg(guest, mkfs="mkfs.xfs -q", active=False)
    swapped = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "data", "vg/fast")
    assert "--cachevol fast vg/data" in refused(guest, *swapped)


def test_a_gpt_disk_keeps_its_sectors(vg):
    partition(vg)
    assert "gpt" in refused(vg, *ATTACH, *LARGE_BLOCKS).lower()
    vg.lvwc(*ATTACH)
    assert sector_size(vg) == 512
    assert "label: gpt" in vg.run(["sfdisk", "-d", DATA]).stdout


def test_a_gpt_made_on_large_sectors_blocks_the_detach(cached):
    partition(cached)
    assert "gpt" in refused(cached, *DETACH).lower()


def test_a_filesystem_on_small_sectors_refuses_large_blocks(guest):
    make_vg(guest, mkfs="mkfs.xfs -q")
    assert "xfs" in refused(guest, *ATTACH, *LARGE_BLOCKS).lower()


def test_unknown_contents_keep_their_sectors(vg):
    writer = Writer(vg, DATA, 16, block_size=512).fill()
    vg.lvwc(*ATTACH)
    assert sector_size(vg) == 512
    writer.verify()


def test_an_open_volume_keeps_its_sectors(guest):
    make_vg(guest, mkfs="mkfs.ext4 -q -b 4096")
    volumes.mount(guest)
    guest.run("dd if=/dev/zero of=/mnt/data/log bs=4k count=8 conv=fsync")
    writer = Writer(guest, "/mnt/data/log", 64, block_size=512).start()
    said = guest.lvwc(*ATTACH).output
    assert "block_size=4096" in said
    assert "RAM" in said
    assert sector_size(guest) == 512
    writer.wait_for(100)
    writer.verify()


def test_a_volume_opened_during_the_attach_keeps_its_sectors(vg):
    attach = tripwire.pause_before(vg, tripwire.Call("resume", 2), ["lvwc", *ATTACH])
    vg.start(f"exec <{DATA}; echo open; exec sleep 999").wait_for_output("open")
    attach.signal(signal.SIGCONT)
    attach.wait()
    assert sector_size(vg) == 512
    volumes.assert_cached(vg)


def test_a_cache_too_large_for_the_ram(guest):
    guest.run(f"""
        vgcreate vg {SLOW} {" ".join(PLAIN)}
        lvcreate -n data -L 512M vg {SLOW}; lvcreate -an -Zn -n fast -l 100%FREE vg
    """)
    message = refused(guest, *ATTACH, "--cachesettings", "block_size=512")
    assert "RAM" in message
    assert len(re.findall(r"\d ?[MG]iB", message)) >= 3, "needed, available, and a size that fits"


def test_an_origin_that_the_block_size_does_not_divide(guest):
    guest.run(f"""
        vgcreate -s 1k vg {SLOW} {PLAIN[0]}
        lvcreate -n data -l 8193 vg {SLOW}; lvcreate -an -Zn -n fast -L 8M vg {PLAIN[0]}
    """)
    assert "4096" in refused(guest, *ATTACH, *LARGE_BLOCKS)
    guest.lvwc(*ATTACH)
    Writer(guest, DATA, 2, block_size=512, offset=8192 * 1024).fill().verify()


def test_a_ram_disk_needs_force(guest):
    with afterwards(guest, "rmmod brd"):
        guest.run(f"""
            modprobe brd rd_nr=1 rd_size=65536; vgcreate vg {SLOW} /dev/ram0
            lvcreate -n data -L 64M vg {SLOW}; lvcreate -an -Zn -n fast -L 32M vg /dev/ram0
        """)
        message = refused(guest, *ATTACH)
        assert "RAM disk" in message
        assert "--force" in message
        guest.lvwc(*ATTACH, "--force")
        volumes.assert_cached(guest)


@pytest.mark.parametrize("mode", ["raw", "sector"])
def test_pmem_without_dax_gets_the_command_that_fixes_it(guest, mode):
    device = guest.pmem_mode(1, mode)
    guest.run(f"""
        vgcreate --config devices/allow_mixed_block_sizes=1 vg {SLOW} {device}
        lvcreate -n data -L 64M vg {SLOW}; lvcreate -an -Zn -n fast -L 32M vg {device}
    """)
    warning = guest.lvwc(*ATTACH).stderr
    assert dm.cache_table(guest, "vg/data").mode == "s"
    guest.take_down()
    fix = re.search(r"ndctl create-namespace( -\S+| namespace\S+\d| fsdax)+", warning)
    assert fix, warning
    guest.run(fix[0].rstrip(".,;\"'`)"))
    assert guest.read("/sys/block/pmem1/queue/dax") == "1\n"


def test_known_bad_blocks(vg):
    try:
        vg.run("echo 4096 8 >/sys/block/pmem0/badblocks")
        message = refused(vg, *ATTACH)
        assert "bad" in message
        assert PMEM[0] in message
    finally:
        vg.take_down("ndctl disable-namespace namespace0.0; ndctl enable-namespace namespace0.0")
