# SPDX-License-Identifier: LGPL-2.1-or-later
"""PVs in the partitions of a whole-disk image."""

import struct
import zlib

import pytest
from cache_image import Cache
from lvm_image import MIB, make_vg, write_at

LINUX_LVM = 0x8E
EXTENDED = 5
PROTECTIVE = 0xEE


def boot_record(*entries):
    table = b"".join(struct.pack("<4xB3xII", *entry) for entry in entries)
    return bytes(446) + table.ljust(64, b"\0") + b"\x55\xaa"


def mbr(disk, spans, sector):
    entries = [(LINUX_LVM, start // sector, size // sector) for start, size in spans]
    write_at(disk, 0, boot_record(*entries))


def logical(disk, spans, sector):
    (first, first_size), (start, size) = ([at // sector for at in span] for span in spans)
    write_at(disk, 0, boot_record((LINUX_LVM, first, first_size), (EXTENDED, start - 8, size + 8)))
    write_at(disk, (start - 8) * sector, boot_record((LINUX_LVM, 8, size)))


def gpt(disk, spans, sector):
    last = disk.stat().st_size // sector - 1
    entries = b"".join(
        struct.pack("<16s16sQQ80x", b"type", b"%d" % at, at // sector, (at + size) // sector - 1)
        for at, size in spans
    ).ljust(128 * 128, b"\0")

    def header(checksum):
        layout = struct.pack("<QQQQ16sQ", 1, last, 34, last - 33, b"disk", 2)
        table = struct.pack("<III", 128, 128, zlib.crc32(entries))
        return struct.pack("<8sIII4x", b"EFI PART", 0x10000, 92, checksum) + layout + table

    write_at(disk, 0, boot_record((PROTECTIVE, 1, last)))
    write_at(disk, sector, header(zlib.crc32(header(0))))
    write_at(disk, 2 * sector, entries)


@pytest.mark.parametrize(
    ("table", "sector"), [(mbr, 512), (logical, 512), (gpt, 512), (mbr, 4096), (gpt, 4096)]
)
def test_a_detach_works_within_the_partitions(lvwc, tmp_path, table, sector):
    vg = make_vg(tmp_path, cached={}, size=16 * MIB, cache_size=4 * MIB)
    Cache(vg).fill({5 * 4096: b"newest!!" * 512})
    disk = tmp_path / "disk.img"
    spans = [(MIB, vg.pvs[0].size), (2 * MIB + vg.pvs[0].size, vg.pvs[1].size)]
    with disk.open("wb") as file:
        file.truncate(sum(spans[1]) + MIB)
    for pv, (start, _) in zip(vg.pvs, spans, strict=True):
        write_at(disk, start, pv.path.read_bytes()[: 6 * MIB])
    table(disk, spans, sector)

    def around():
        with disk.open("rb") as file:
            starts = (0, sum(spans[0]), sum(spans[1]))
            return [(file.seek(start), file.read(MIB)) for start in starts]

    before = around()
    lvwc("check", "vg/data", "--devices", disk)
    said = lvwc("lvconvert", "--splitcache", "vg/data", "--devices", disk).stderr
    assert said == "lvwc: vg/data: wrote 1 blocks (4 KiB) to the origin\n"
    assert around() == before
    with disk.open("rb") as file:
        for pv, (start, _) in zip(vg.pvs, spans, strict=True):
            file.seek(start)
            write_at(pv.path, 0, file.read(6 * MIB))
    assert set(vg.reload().lvs) == {"data", "fast"}
    assert vg.read_lv("data", 5 * 4096, 4096) == b"newest!!" * 512


def test_a_signature_is_found_and_wiped_within_its_partition(lvwc, tmp_path):
    vg = make_vg(tmp_path, size=16 * MIB, cache_size=4 * MIB)
    vg.write_lv("fast", 1024, struct.pack("<II", 1, 1000))
    vg.write_lv("fast", 65536 - 10, b"SWAPSPACE2")
    disk = tmp_path / "disk.img"
    disk.touch()
    write_at(disk, MIB, vg.pvs[1].path.read_bytes())
    mbr(disk, [(MIB, vg.pvs[1].size)], 512)
    attach = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
    said = lvwc(*attach, "--devices", f"{vg.pvs[0].path},{disk}").stderr
    assert "vg/fast holds swap" in said
    assert b"SWAPSPACE2" not in disk.read_bytes()[: 8 * MIB]


def test_a_file_without_a_pv_draws_a_warning(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    stray = tmp_path / "stray.img"
    stray.write_bytes(bytes(MIB))
    assert lvwc("lvs", "--devices", stray, on=vg).stderr.count("stray.img is not used") == 1
