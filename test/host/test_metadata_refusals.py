# SPDX-License-Identifier: LGPL-2.1-or-later
"""Damaged, oversized and forbidden volume groups: a message that says why, and no write."""

import os
import random
import resource
import shutil
import struct
import uuid

import pytest
from lvm_image import KIB, MIB, SECTOR, Area, Pv, Vg, crc, make_vg, read_at, write_at

TUNE = ("lvchange", "--cachesettings", "max_age=5", "vg/data")
READ = ("table", "vg/data")


def refusal(lvwc, vg, *args, check=5, **options):
    before = vg.fingerprint()
    result = lvwc(*(args or TUNE), on=vg, check=check, **options)
    assert vg.fingerprint() == before
    return result.stderr


def flip(path, offset):
    write_at(path, offset, bytes([read_at(path, offset, 1)[0] ^ 0x40]))


def forge(path, start, checksum_at, offset, data):
    """Change bytes of the label or a header, and make its checksum right again."""
    write_at(path, start + offset, data)
    covered = read_at(path, start + checksum_at + 4, SECTOR - checksum_at - 4)
    write_at(path, start + checksum_at, struct.pack("<I", crc(covered)))


def label(offset, form, *values):
    return lambda pv: forge(pv.path, SECTOR, 16, offset, struct.pack(form, *values))


def header(offset, form, *values):
    return lambda pv: forge(pv.path, pv.areas[0].start, 0, offset, struct.pack(form, *values))


LABEL_DAMAGE = {
    "label has a wrong checksum": lambda pv: flip(pv.path, SECTOR + 300),
    "not in the sector that it names": label(8, "<Q", 3),
    "PV header outside its sector": label(20, "<I", 500),
    "not of the type": label(24, "8s", b"LVM3 001"),
    "invalid UUID": label(32, "4s", b"a/b\0"),
    "does not end": label(72, "440s", b"\1" * 440),
    "more than two": label(120, "<4Q", 2 * MIB, 4096, 3 * MIB, 4096),
    "areas that overlap": label(120, "<4Q", 8192, 4096, 0, 0),
}
AREA_DAMAGE = {
    "past the end of the device": label(112, "<Q", 2**64 - 1),
    "covers the label": label(104, "<Q", 512),
    "lacks LVM's signature": lambda pv: write_at(pv.path, 4096, bytes(SECTOR)),
    "header of the metadata area at byte 4096 has a wrong": lambda pv: flip(pv.path, 4096 + 200),
    "unknown version": header(20, "<I", 2),
    "another offset": header(24, "<Q", 8192),
    "another size": header(32, "<Q", 64 * MIB),
    "text outside the area": header(40, "<QQ", 512, 2**63),
    "text of the metadata area at byte 4096 has a wrong": lambda pv: flip(pv.path, 4096 + 600),
    "does not describe a volume group": lambda pv: pv.areas[0].write_text("hello"),
}


@pytest.mark.parametrize("words", LABEL_DAMAGE | AREA_DAMAGE)
def test_damage_to_every_copy_is_an_error(lvwc, tmp_path, words):
    vg = make_vg(tmp_path, cached={})
    for pv in vg.pvs:
        (LABEL_DAMAGE | AREA_DAMAGE)[words](pv)
    for command in (TUNE, READ, ("lvs",)):
        message = refusal(lvwc, vg, *command)
        assert words in message
        assert "slow.img" in message


@pytest.mark.parametrize("words", AREA_DAMAGE)
@pytest.mark.parametrize("bad", [0, 1])
def test_one_bad_copy_is_a_warning(lvwc, tmp_path, words, bad):
    vg = make_vg(tmp_path, cached={})
    AREA_DAMAGE[words](vg.pvs[bad])
    warning = lvwc(*TUNE, on=vg).stderr
    assert warning.count(words) == 1
    assert vg.pvs[bad].path.name in warning
    assert "max_age = 5" in vg.areas[1 - bad].read_text()


def test_a_bad_text_is_repaired_by_the_next_commit(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    flip(vg.pvs[1].path, 4096 + 600)
    lvwc(*TUNE, on=vg)
    assert vg.read()["seqno"] == 2


def test_a_bad_label_makes_its_pv_missing_but_not_gone(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    flip(vg.pvs[1].path, SECTOR + 300)
    message = refusal(lvwc, vg)
    assert "fast.img: the LVM label has a wrong checksum" in message
    assert "missing" in message
    assert "fast.img" in refusal(lvwc, vg, "lvconvert", "-fy", "--uncache", "vg/data")


def test_an_area_that_overlaps_the_extents_is_never_written(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    slow = vg.pvs[0]
    slow.areas = [Area(slow.path, 4096, 8 * MIB)]
    slow.write_label()
    vg.commit(offset=MIB - 8 * KIB)
    before = vg.fingerprint()[0]
    assert "overlaps the extents" in lvwc(*TUNE, on=vg).stderr
    assert vg.fingerprint()[0] == before


def test_a_damaged_newest_text_does_not_let_an_older_one_win(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    vg.tree["seqno"] = 2
    vg.lvs["data"]["segment1"]["origin"] = "data"
    vg.areas[1].write_text(vg.text())
    assert "fast.img is damaged: data lies beneath itself" in refusal(lvwc, vg)


@pytest.mark.parametrize("size", [600, 4096, 4700, MIB])
def test_an_image_cut_short_is_named(lvwc, tmp_path, size):
    vg = make_vg(tmp_path, cached={})
    os.truncate(vg.pvs[0].path, size)
    assert "slow.img" in refusal(lvwc, vg, *READ, check=False)


def test_random_damage_never_crashes_or_writes(lvwc, tmp_path):
    rng = random.Random(1)
    vg = make_vg(tmp_path, cached={}, areas=1)
    text = vg.text().encode()
    codes = set()
    for _ in range(60):
        at = rng.randrange(len(text))
        for area in vg.areas:
            area.write_text(text[:at] + rng.choice([b"", b"9", b'"', b"{", b"}"]) + text[at + 1 :])
        before = vg.fingerprint()
        code = lvwc("lvconvert", "--splitcache", "vg/data", on=vg, check=False).returncode
        assert code == 0 or (code, vg.fingerprint()) == (5, before)
        codes.add(code)
    assert codes == {0, 5}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))


OVERSIZED = {
    "nested deeper than the limit of 32": lambda: "a{" * 2_000_000,
    "nested deeper": lambda: "a/" * 2_000_000 + "b = 1",
    "limit of 1500000 keys and values": lambda: "a = [" + "1," * 8_000_000 + "1]",
    "larger than the limit of 32 MiB": lambda: "#" * 32 * MIB,
}


@pytest.mark.parametrize("words", OVERSIZED)
def test_text_past_a_limit_is_refused_in_little_memory(lvwc, tmp_path, words):
    vg = make_vg(tmp_path, cached={}, area_size=40 * MIB)
    vg.tree["seqno"] = 2
    vg.areas[0].write_text(vg.text() + OVERSIZED[words]())
    slots = [area.slot for area in vg.areas]
    message = lvwc(*TUNE, on=vg, check=5, preexec_fn=cap_memory).stderr
    assert words in message
    assert "slow.img" in message
    assert [area.slot for area in vg.areas] == slots


def test_ten_thousand_lvs_are_within_the_limits(lvwc, tmp_path):
    vg = Vg([Pv(tmp_path / "big.img", 42_000 * MIB, area_size=16 * MIB)])
    for name in ("data", "fast", *(f"lv{number}" for number in range(10_000))):
        vg.linear(name, 4 * MIB)
    attach = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
    lvwc(*attach, on=vg.commit(), preexec_fn=cap_memory)
    assert vg.areas[0].read_text().count("segment_count") == 10_003


def test_a_text_that_outgrows_an_area_is_written_nowhere(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    small = vg.pvs[1]
    small.areas = [Area(small.path, 4096, 4096)]
    small.write_label()
    vg.tree["tags"] = ["x" * 500]
    assert "does not fit in the metadata area of" in refusal(lvwc, vg.commit())


FORBIDDEN = {
    "is shared (lock_type sanlock)": lambda vg: vg.tree.update(lock_type="sanlock"),
    "is clustered": lambda vg: vg.tree["status"].append("CLUSTERED"),
    "is foreign: its system ID is db1": lambda vg: vg.tree.update(system_id="db1"),
    "run vgimport vg": lambda vg: vg.tree["status"].append("EXPORTED"),
    "is read-only": lambda vg: vg.tree["status"].remove("WRITE"),
    "status FROZEN": lambda vg: vg.tree["status"].append("FROZEN"),
    "is missing": lambda vg: vg.pvs.pop(),
    "--restoremissing": lambda vg: vg.tree["physical_volumes"]["pv1"].update(flags=["MISSING"]),
    "pvmove": lambda vg: vg.lvs["data_wcorig"]["status"].append("LOCKED"),
    "segment type hologram": lambda vg: vg.lvs["data_wcorig"]["segment1"].update(type="hologram"),
    "striped+NEW": lambda vg: vg.lvs["fast_cvol"]["segment1"].update(type="striped+NEW"),
    "larger than its origin": lambda vg: vg.lvs["data"]["segment1"].update(extent_count=99),
}


@pytest.mark.parametrize("words", FORBIDDEN)
def test_a_forbidden_change_is_refused_by_name(lvwc, tmp_path, words):
    vg = make_vg(tmp_path, cached={})
    FORBIDDEN[words](vg)
    assert words in refusal(lvwc, vg.commit())


def test_metadata_read_only_is_honoured(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    (lvwc.system_dir / "lvmlocal.conf").write_text("global { metadata_read_only = 1 }")
    assert "metadata_read_only" in refusal(lvwc, vg)
    lvwc(*TUNE, "--config", "global/metadata_read_only=0", on=vg)


def test_a_duplicate_pv_is_refused_unless_allowed(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    twin = Pv(tmp_path / "twin.img", vg.pvs[1].size)
    write_at(twin.path, 0, read_at(vg.pvs[1].path, 0, 64 * KIB))
    vg.pvs.append(twin)
    assert "twin.img carry the same UUID" in refusal(lvwc, vg)
    before = vg.fingerprint()[2]
    lvwc(*TUNE, "--config", "devices/allow_changes_with_duplicate_pvs=1", on=vg)
    assert vg.fingerprint()[2] == before


def test_two_vgs_of_one_name_are_ambiguous_unless_one_is_foreign(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    other = Vg([Pv(tmp_path / "other.img")]).commit()
    both = (*TUNE, "--devices", other.devices)
    assert "2 volume groups are named vg" in refusal(lvwc, vg, *both)
    other.tree = {"system_id": "elsewhere"} | other.tree
    before = other.commit().fingerprint()
    lvwc(*both, on=vg)
    assert other.fingerprint() == before


def test_a_pv_that_another_vg_has_taken_is_missing(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    Vg(vg.pvs[1:], "other").commit()
    assert "missing" in refusal(lvwc, vg)


def test_a_leg_of_an_md_array_is_no_pv(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    leg = vg.pvs[0]
    os.truncate(leg.path, leg.size + 128 * KIB)
    at = leg.size + 120 * KIB  # where version 1.0 has its superblock
    superblock = bytearray(256)
    struct.pack_into("<IIII16s", superblock, 0, 0xA92B4EFC, 1, 0, 0, uuid.uuid4().bytes)
    struct.pack_into("<Q", superblock, 144, at // SECTOR)
    # Newer libblkid wants the checksum, which is the sum of the words with its carry added.
    struct.pack_into(
        "<I", superblock, 216, sum(divmod(sum(struct.unpack("<64I", superblock)), 2**32)) % 2**32
    )
    write_at(leg.path, at, bytes(superblock))
    assert "slow.img: it is one leg of an md array" in refusal(lvwc, vg)


def test_a_wrong_path_is_named(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    os.mkfifo(tmp_path / "fifo")
    shutil.copy(__file__, tmp_path / "notes")
    for name, words in (("absent", "No such file"), ("fifo", "neither"), ("", "neither")):
        message = refusal(lvwc, vg, *TUNE, "--devices", tmp_path / name)
        assert f"{tmp_path / name}: " in message
        assert words in message
    assert "has no LVM label" in lvwc(*READ, "--devices", tmp_path / "notes", check=5).stderr
    assert "did you mean vg?" in refusal(lvwc, vg, "table", "vh/data")
