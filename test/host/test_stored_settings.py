# SPDX-License-Identifier: LGPL-2.1-or-later
"""Settings from the command line, presets and LVM's configuration, as they reach the metadata."""

import re
import subprocess

import pytest
from installed import folder
from lvm_image import make_vg

ATTACH = ["lvconvert", "-y", "--type", "writecache", "--cachevol", "fast"]
STRUCTURE = {
    "start_extent",
    "extent_count",
    "type",
    "writecache",
    "origin",
    "writecache_block_size",
}
LVM_VERSION = subprocess.run(["/sbin/lvm", "version"], capture_output=True, text=True).stdout
HAS_NEWER_KEYS = int(re.search(r"2\.03\.(\d+)", LVM_VERSION)[1]) >= 18


def section(body):
    return f"allocation {{\n cache_settings {{\n  writecache {{\n{body}\n  }}\n }}\n}}\n"


def stored(vg):
    segment = vg.read()["logical_volumes"]["data"]["segment1"]
    return {key: value for key, value in segment.items() if key not in STRUCTURE}


def pair(key, value):
    return {"writecache_setting_key": key, "writecache_setting_val": value}


@pytest.fixture
def system(lvwc):
    (lvwc.system_dir / "profile").mkdir()
    return lvwc.system_dir


@pytest.fixture
def change(lvwc):
    return lambda vg, *arguments, **options: lvwc(*arguments, "vg/data", on=vg, **options)


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ({}, "high_watermark=60,low_watermark=30", {"high_watermark": 60, "low_watermark": 30}),
        (
            {"low_watermark": 5},
            " High-Watermark = 10% ",
            {"high_watermark": 10, "low_watermark": 5},
        ),
        ({"max_age": 1}, "max_age=30s", {"max_age": 30000}),
        ({"max_age": 1}, "max_age=default", {}),
        ({"nofua": 0}, "nofua=0", {}),
        ({"fua": 1}, "nofua=1", {"nofua": 1}),
        (
            {"max_age": 1, **pair("novelty", "7")},
            "max_age=2",
            {"max_age": 2, **pair("novelty", "7")},
        ),
        ({"max_age": 1, **pair("start_sector", "8")}, "", pair("start_sector", "8")),
        (
            {},
            "pause_writeback=2s",
            {"pause_writeback": 2000} if HAS_NEWER_KEYS else pair("pause_writeback", "2000"),
        ),
        (
            pair("metadata_only", "1"),
            "metadata_only=1",
            {"metadata_only": 1} if HAS_NEWER_KEYS else pair("metadata_only", "metadata_only"),
        ),
    ],
)
def test_tuning(tmp_path, change, before, text, after):
    vg = make_vg(tmp_path, cached=before)
    assert not change(vg, "lvchange", "--cachesettings", text).stderr
    assert stored(vg) == after
    written = vg.fingerprint()
    assert "already" in change(vg, "lvchange", "--cachesettings", text).stdout
    assert vg.fingerprint() == written


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("high_watermark=10", "'high_watermark=10 low_watermark=5'"),
        ("high_watermark=50x", '0 to 100%, not "50x"'),
        ("high_watermrk=60", "did you mean high_watermark?"),
        ("block_size=512", "block_size"),
        ("start_sector=8", "start_sector"),
    ],
)
def test_a_wrong_value_changes_nothing(tmp_path, change, text, said):
    vg = make_vg(tmp_path, cached={})
    before = vg.fingerprint()
    assert said in change(vg, "lvchange", "--cachesettings", text, check=3).stderr
    assert vg.fingerprint() == before


def test_what_old_lvm_would_drop_gets_a_warning(tmp_path, change):
    vg = make_vg(tmp_path, cached={})
    result = change(vg, "lvchange", "--cachesettings", "metadata_only=1 pause_writeback=5")
    assert ("before 2.03.18 cannot keep pause_writeback" in result.stderr) != HAS_NEWER_KEYS
    flag = {"metadata_only": 1} if HAS_NEWER_KEYS else pair("metadata_only", "metadata_only")
    assert stored(vg) == {"pause_writeback": 5, **flag}


@pytest.mark.parametrize(
    ("arguments", "after"),
    [
        (["--preset", "redo-log"], {"high_watermark": 10, "low_watermark": 5, "max_age": 1}),
        (
            ["--preset", "Redo_Log", "--cachesettings", ""],
            {"high_watermark": 10, "low_watermark": 5},
        ),
        (
            ["--cachesettings", "low_watermark=1", "--preset", "redo-log-multiplexed"],
            {"high_watermark": 6, "low_watermark": 1, "max_age": 1},
        ),
    ],
)
def test_presets(tmp_path, change, arguments, after):
    vg = make_vg(tmp_path, cached={"max_age": 1})
    change(vg, "lvchange", *arguments)
    assert stored(vg) == after


def test_every_shipped_preset_attaches(tmp_path, change):
    names = [path.stem for path in folder("presetsdir").iterdir()]
    assert len(names) >= 4
    for name in names:
        vg = make_vg(tmp_path)
        change(vg, *ATTACH, "--preset", name)
        assert stored(vg)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("max_age = 60000", 'Max-Age = "1 min"').encode(),
    ],
    ids=["plain", "windows", "units"],
)
def test_an_administrators_own_preset(lvwc, tmp_path, system, change, save):
    (system / "profile/mail.profile").write_bytes(save("# Spools.\n" + section("max_age = 60000")))
    (system / "profile/thin.profile").write_text("activation { }")
    listing = lvwc("lvchange", "--preset", "help")
    assert "mail max_age=60000 Spools. redo-log" in " ".join(listing.stdout.split())
    assert "\nthin" not in listing.stdout
    assert not listing.stderr
    vg = make_vg(tmp_path, cached={})
    change(vg, "lvchange", "--preset", "mail")
    assert stored(vg) == {"max_age": 60000}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (section("max_aeg = 5"), "did you mean max_age?"),
        (section("high_watermark = 0.5"), 'not "0.5"'),
        (section("max_age = [1, 2]"), "not a list"),
        ("max_age = 5", "lacks the section"),
        (section("max_age = 5")[:-4], "bad.profile"),
    ],
)
def test_a_bad_preset_is_named(tmp_path, system, change, text, said):
    (system / "profile/bad.profile").write_text(text)
    vg = make_vg(tmp_path, cached={})
    result = change(vg, "lvchange", "--preset", "bad", check=False)
    assert result.returncode in (3, 5)
    assert said in result.stderr
    assert "bad.profile" in result.stderr
    assert not stored(vg)


def test_an_unknown_preset(tmp_path, change):
    vg = make_vg(tmp_path, cached={})
    assert "mean redo-log?" in change(vg, "lvchange", "--preset", "redolog", check=3).stderr
    assert "--preset help" in change(vg, "lvchange", "--preset", "../x", check=3).stderr


@pytest.mark.parametrize(
    ("arguments", "after"),
    [
        ([], {"max_age": 1}),
        (["--metadataprofile", "logs"], {"max_age": 2}),
        (["--metadataprofile", "logs", "--config", section("max_age = 3")], {"max_age": 3}),
        (["--cachesettings", "writeback_jobs=4"], {"writeback_jobs": 4}),
    ],
    ids=["lvm.conf", "profile", "--config", "--cachesettings"],
)
def test_lvms_configuration_applies_in_its_order(tmp_path, system, change, arguments, after):
    (system / "lvm.conf").write_text(section("max_age = 1"))
    (system / "profile/logs.profile").write_text(section("max_age = 2"))
    vg = make_vg(tmp_path)
    change(vg, *ATTACH, *arguments)
    assert stored(vg) == after
