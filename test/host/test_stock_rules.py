# SPDX-License-Identifier: LGPL-2.1-or-later
"""What stock LVM forbids, stores and marks, lvwc does too."""

import pytest
from lvm_image import MIB, Pv, Vg, make_vg

ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachevol")
DETACH = ("lvconvert", "--splitcache", "vg/data")
TUNE = ("lvchange", "--cachesettings", "max_age=5", "vg/data")
LONGEST = 124 - len("vg")


def refusal(lvwc, vg, *arguments):
    before = vg.fingerprint()
    said = lvwc(*arguments, on=vg, check=5).stderr
    assert lvwc(*arguments, "--test", on=vg, check=5).stderr == said
    assert vg.fingerprint() == before
    return said


@pytest.mark.parametrize("command", [DETACH, TUNE])
def test_global_test_is_a_dry_run(lvwc, tmp_path, command):
    vg = make_vg(tmp_path, cached={})
    before = vg.fingerprint()
    plan = lvwc(*command, "--test", on=vg).stdout
    (lvwc.system_dir / "lvm.conf").write_text("global { test = 1 }")
    assert lvwc(*command, on=vg).stdout == plan
    assert vg.fingerprint() == before


@pytest.mark.parametrize("command", [DETACH, TUNE])
def test_read_only_locking(lvwc, tmp_path, command):
    vg = make_vg(tmp_path, cached={})
    (lvwc.system_dir / "lvm.conf").write_text("global { locking_type = 4 }")
    assert "locking_type" in refusal(lvwc, vg, *command)
    lvwc(*command, "--config", "global/locking_type=1", on=vg)


@pytest.mark.parametrize("words", [["require"], ["require", "autostart", "ptpl"]])
def test_a_vg_that_requires_a_reservation(lvwc, tmp_path, words):
    vg = make_vg(tmp_path)
    vg.tree["pr"] = words
    assert "reservation" in refusal(lvwc, vg.commit(), *ATTACH, "fast", "vg/data")
    vg.tree["pr"] = ["autostart", "ptpl"]
    lvwc(*ATTACH, "fast", "vg/data", on=vg.commit())
    assert vg.read()["pr"] == ["autostart", "ptpl"]


@pytest.mark.parametrize("suffix", ["_wcorig", "_wcorig_rimage_0", "_cvol"])
def test_the_longest_names(lvwc, tmp_path, suffix):
    def prepare(length):
        name = "x" * (length - len(suffix))
        data, fast = ("data", name) if suffix == "_cvol" else (name, "fast")
        vg = Vg([Pv(tmp_path / f"{number}.img") for number in range(3)])
        if "rimage" in suffix:
            vg.raid1(data, 16 * MIB, 0, 1)
        else:
            vg.linear(data, 16 * MIB)
        vg.linear(fast, 16 * MIB, 2)
        return vg.commit(), (*ATTACH, fast, "--cachesettings", "block_size=512", f"vg/{data}")

    vg, command = prepare(LONGEST + 1)
    assert "too long for LVM" in refusal(lvwc, vg, *command)
    vg, command = prepare(LONGEST)
    lvwc(*command, on=vg)
    assert max(map(len, vg.read()["logical_volumes"])) == LONGEST


def test_a_replacement_with_too_long_a_name(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    name = "x" * (LONGEST + 1 - len("_cvol"))
    vg.linear(name, 16 * MIB, 1)
    said = refusal(lvwc, vg.commit(), "replace", "-y", "--cachevol", name, "vg/data")
    assert "too long for LVM" in said


def test_a_lost_pv_is_marked_until_it_returns_unused(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    vg.linear("other", 16 * MIB, 0)
    vg.linear("spare", 16 * MIB, 0)
    lost = vg.commit().pvs.pop()
    lost.path.rename(lvwc.system_dir / "away")
    lvwc("lvconvert", "--uncache", "--force", "-y", "vg/data", on=vg)
    assert [pv["flags"] for pv in vg.read()["physical_volumes"].values()] == [[], ["MISSING"]]
    (lvwc.system_dir / "away").rename(lost.path)
    vg.pvs.append(lost)
    lvwc(*ATTACH, "spare", "vg/other", on=vg)
    assert [pv["flags"] for pv in vg.read()["physical_volumes"].values()] == [[], []]


@pytest.mark.parametrize("key", ["autocommit_blocks", "writeback_jobs", "autocommit_time"])
def test_ranges_apply_to_what_is_typed(lvwc, tmp_path, key):
    value = 2**40 + 1000
    vg = make_vg(tmp_path, cached={key: value})
    lvwc(*TUNE, on=vg)
    assert vg.read()["logical_volumes"]["data"]["segment1"][key] == value
    lvwc("lvchange", "--cachesettings", f"{key}={value}", "vg/data", on=vg, check=3)
    lvwc(*DETACH, on=vg)


def test_a_start_sector_draws_a_warning(lvwc, tmp_path):
    vg = make_vg(tmp_path)
    said = lvwc(*ATTACH, "fast", "--cachesettings", "start_sector=8", "vg/data", on=vg).stderr
    assert said.count("--cachesettings ''") == 1
