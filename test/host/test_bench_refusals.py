# SPDX-License-Identifier: LGPL-2.1-or-later
"""scripts/bench erases only blank, unused devices, and only when told to.

Every device here is the test's own, and --dry-run stops the script after its checks.
"""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from lvm_image import Pv, fingerprint, write_at

from harness import GIB
from harness.cache import host

BENCH = Path(__file__).parents[2] / "scripts/bench"
needs_loop_devices = pytest.mark.skipif(
    not os.access("/dev/loop-control", os.W_OK), reason="loop devices take root"
)


def blank(path, size=4 * GIB):
    path.touch()
    os.truncate(path, size)
    return path


@pytest.fixture
def loop(tmp_path):
    with contextlib.ExitStack() as stack:

        def attach(name, size=4 * GIB):
            device = host("losetup", "--find", "--show", blank(tmp_path / name, size)).strip()
            stack.callback(host, "losetup", "--detach", device)
            return device

        yield attach


def bench(*arguments):
    argv = [BENCH, "--dry-run", *arguments]
    return subprocess.run(argv, capture_output=True, text=True, timeout=60)


def refusal(disk, pmem):
    done = bench("--disk", disk, "--pmem", pmem, "--erase", "drain")
    assert done.returncode == 1, done
    return done.stderr


def test_devices_need_the_erase_flag_in_full(tmp_path):
    devices = ["--disk", blank(tmp_path / "disk"), "--pmem", blank(tmp_path / "pmem")]
    for flag in ([], ["--era"]):
        done = bench(*devices, *flag)
        assert done.returncode == 2
        assert "--erase" in done.stderr


@pytest.mark.parametrize(
    ("signature", "write"),
    [
        ("ext2", lambda path: host("mke2fs", "-q", path, "4M")),
        ("LVM2_member", Pv),
        ("dos", lambda path: write_at(path, 510, b"\x55\xaa")),
        ("dm-writecache", lambda path: write_at(path, 0, bytes.fromhex("2193482301000000"))),
    ],
)
def test_a_signature_is_refused(tmp_path, signature, write):
    disk = blank(tmp_path / "disk")
    write(disk)
    before = fingerprint(disk)
    assert f"{disk} has a signature ({signature})" in refusal(disk, blank(tmp_path / "pmem"))
    assert fingerprint(disk) == before


def test_what_is_no_device_is_refused(tmp_path):
    disk = blank(tmp_path / "disk")
    assert "is not a block device" in refusal(disk, disk)
    assert "cannot open" in refusal(tmp_path / "missing", disk)
    assert "cannot open" in refusal(tmp_path, disk)


@needs_loop_devices
def test_a_mounted_device_is_refused(tmp_path, loop):
    disk, pmem = loop("disk"), loop("pmem", GIB)
    host("mke2fs", "-q", "-t", "ext4", pmem, "16M")
    host("mount", "-o", "X-mount.mkdir", pmem, tmp_path / "mnt")
    try:
        assert f"{pmem} is mounted" in refusal(disk, pmem)
    finally:
        host("umount", tmp_path / "mnt")
    assert f"{pmem} has a signature (ext4)" in refusal(disk, pmem)


@needs_loop_devices
def test_blank_devices_must_be_unused_distinct_and_large_enough(tmp_path, loop):
    disk, pmem = loop("disk"), loop("pmem", GIB)
    (tmp_path / "alias").symlink_to(disk)
    assert "named twice" in refusal(disk, tmp_path / "alias")
    assert f"{pmem} is too small" in refusal(pmem, disk)
    with open(os.open(disk, os.O_RDONLY | os.O_EXCL)):
        assert "in use" in refusal(disk, pmem)
    done = bench("--disk", disk, "--pmem", pmem, "--erase", "offline")
    assert done.returncode == 0, done
