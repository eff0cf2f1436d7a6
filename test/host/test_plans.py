# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plans, as --test and --json show them."""

import ctypes
import json
import struct

import installed
import pytest
from cache_image import Cache
from lvm_image import Pv, Vg, make_vg

MIB = 1 << 20
ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
DETACH = ("lvconvert", "--splitcache", "vg/data")
UNCACHE = ("lvconvert", "--uncache", "vg/data")


def plan(lvwc, vg, *args):
    return json.loads(lvwc(*args, "--json", on=vg).stdout)


def actions(found):
    return [step["action"] for step in found["steps"]]


@pytest.mark.parametrize(
    ("command", "cached", "expected"),
    [
        (ATTACH, None, ["erase", "commit"]),
        (TUNE, {}, ["commit"]),
        (DETACH, {}, ["erase", "commit"]),
        (UNCACHE, {}, ["erase", "commit"]),
    ],
    ids=["attach", "tune", "detach", "uncache"],
)
def test_a_test_foretells_the_run_and_a_second_run_does_nothing(
    lvwc, tmp_path, command, cached, expected
):
    vg = make_vg(tmp_path, cached=cached)
    if cached is not None:
        Cache(vg)
    untouched = vg.fingerprint()
    foretold = plan(lvwc, vg, *command, "--test")
    assert vg.fingerprint() == untouched
    assert (foretold["changed"], foretold["test"]) == (True, True)

    done = plan(lvwc, vg, *command)
    assert actions(done) == expected
    for key in ("steps", "before", "after"):
        assert done[key] == foretold[key]

    finished = vg.fingerprint()
    again = plan(lvwc, vg, *command)
    assert (again["changed"], again["steps"]) == (False, [])
    assert again["before"] == again["after"] == done["after"]
    assert "already" in again["summary"]
    assert vg.fingerprint() == finished


def test_the_outline_of_a_cache(lvwc, tmp_path):
    vg = make_vg(tmp_path, size=16 * MIB, cache_size=8 * MIB)
    found = plan(lvwc, vg, *ATTACH, "--cachesettings", "max_age=30s cleaner=1")
    assert found["before"] == {"cached": False, "active": False}
    assert found["after"] == {
        "cached": True,
        "active": False,
        "cachevol": "fast",
        "cache_size": 8 * MIB,
        "cache_devices": [str(tmp_path / "fast.img")],
        "cache_mirrors": 0,
        "mode": None,
        "block_size": 4096,
        "settings": {"max_age": 30000, "cleaner": True},
    }
    assert found["table"] == (
        "0 32768 writecache s /dev/mapper/vg-data_wcorig /dev/mapper/vg-fast_cvol "
        "4096 3 max_age 30000 cleaner"
    )


def test_without_consent_nothing_is_erased(lvwc, tmp_path):
    vg = make_vg(tmp_path)
    untouched = vg.fingerprint()
    assert "-y" in lvwc(*(word for word in ATTACH if word != "-y"), on=vg, check=5).stderr
    assert vg.fingerprint() == untouched


@pytest.mark.parametrize("setting", ["block_size=512", "start_sector=8"])
def test_the_shape_of_a_cache_cannot_be_tuned(lvwc, tmp_path, setting):
    vg = make_vg(tmp_path, cached={})
    untouched = vg.fingerprint()
    said = lvwc("lvchange", "--cachesettings", setting, "vg/data", on=vg, check=3).stderr
    assert setting.split("=")[0] in said
    assert vg.fingerprint() == untouched


def test_a_cache_image_left_off_the_command_line_is_not_gone(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    forced = (*UNCACHE, "--force", "-y", "--devices", tmp_path / "slow.img")
    untouched = vg.fingerprint()
    assert "fast.img" in lvwc(*forced, check=5).stderr
    assert vg.fingerprint() == untouched
    (tmp_path / "fast.img").unlink()
    assert "lost" in lvwc(*forced).stderr
    assert "no writecache" in lvwc("table", "vg/data", *forced[-2:], check=5).stderr


def test_force_does_not_discard_the_half_of_a_cache_that_is_left(lvwc, tmp_path):
    names = ("slow.img", "first.img", "second.img")
    vg = Vg([Pv(tmp_path / name, 32 * MIB) for name in names])
    vg.add_lv("data", vg.allocate(16 * MIB, 0))
    vg.add_lv("fast", vg.allocate(4 * MIB, 1), vg.allocate(4 * MIB, 2))
    vg.attach("data", "fast", 4096)
    vg.commit()
    # A cache of 2,000 blocks, whose first holds the origin's block 0.
    entries = struct.pack("<2Q", 0, 0) + b"\xff" * 16 * 1999
    vg.write_lv("fast_cvol", 0, struct.pack("<4I2Q32x", 0x23489321, 1, 4096, 0, 2000, 1) + entries)
    vg.write_lv("fast_cvol", 32768, b"newest")
    (tmp_path / names[2]).unlink()
    left = ("--devices", f"{tmp_path / names[0]},{tmp_path / names[1]}")
    assert "rescue" in lvwc(*UNCACHE, "--force", "-y", *left, check=5).stderr
    lvwc("rescue", "--discard-cached-writes", "vg/data", *left)
    lvwc(*UNCACHE, "--force", "-y", *left)
    assert b"newest" in (tmp_path / names[0]).read_bytes()


@pytest.mark.parametrize(
    ("command", "failure", "questions"),
    [
        ((*ATTACH, "--test"), None, ["erase"]),
        ([word for word in ATTACH if word != "-y"], "declined", ["erase"]),
        ((*DETACH[:-1], "vg/none"), "not_found", []),
    ],
)
def test_a_plan_has_the_kinds_of_its_questions_and_its_failure(
    lvwc, tmp_path, command, failure, questions
):
    found = lvwc(*command, "--json", on=make_vg(tmp_path), check=False).json()
    assert (found["failure"], found["questions"], found["risks"]) == (failure, questions, [])


@pytest.mark.parametrize(("allowed", "is_cached"), [(1 << 0, False), (1 << 3, True)])
def test_a_callback_answers_by_kind(tmp_path, allowed, is_cached):
    vg = make_vg(tmp_path)
    library = ctypes.CDLL(installed.folder("libdir") / "liblvwc.so")
    ctx = ctypes.c_void_p()

    class Options(ctypes.Structure):
        _fields_ = (
            ("struct_size", ctypes.c_size_t),
            ("defaults", ctypes.c_uint64 * 6),
            ("cachevol", ctypes.c_char_p),
        )

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p)
    def answer(_data, _question):
        return library.lvwc_ctx_question_kinds(ctx) & ~allowed == 0

    assert library.lvwc_ctx_new(ctypes.byref(ctx)) == 0
    assert library.lvwc_ctx_set_option(ctx, 1, vg.devices.encode()) == 0
    library.lvwc_ctx_set_confirm(ctx, answer, None)
    options = Options(ctypes.sizeof(Options), cachevol=b"fast")
    assert (library.lvwc_attach(ctx, b"vg/data", ctypes.byref(options), None) == 0) == is_cached
    library.lvwc_ctx_free(ctx)
    assert ("data_wcorig" in vg.read()["logical_volumes"]) == is_cached


def test_one_command_attaches_or_replaces(lvwc, tmp_path):
    vg = make_vg(tmp_path)
    command = ("replace", "--or-attach", "-y", "--cachevol", "fast", "vg/data")
    assert plan(lvwc, vg, *command)["after"]["cachevol"] == "fast"
    assert not plan(lvwc, vg, *command)["changed"]
    tuned = plan(lvwc, vg, *command, "--cachesettings", "high_watermark=70")
    assert tuned["after"]["settings"] == {"high_watermark": 70}
