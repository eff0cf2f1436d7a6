# SPDX-License-Identifier: LGPL-2.1-or-later
"""What commands tell an operator, and whether the commands that they recommend work."""

import json
import os
import re
import shlex

import pytest
from cache_image import Cache
from installed import run
from lvm_image import MIB, make_vg

from harness.remedies import recommended

TUNE = ("lvchange", "--cachesettings")
DIRTY = {index * 40960: b"\1" * 4096 for index in range(20)}


@pytest.fixture
def cached(tmp_path):
    return make_vg(tmp_path, cached={})


def segment(vg):
    return vg.read()["logical_volumes"]["data"]["segment1"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("cleaner=1", "is now tuned: cleaner from 0 to 1\n"),
        ("max_age=30", "max_age from unset to 30 ms\n"),
        ("max_age=30s high_watermark=70", "from 50% (default) to 70%, max_age from unset to 30 s"),
    ],
)
def test_a_tune_says_what_changed(lvwc, cached, settings, said):
    assert said in lvwc(*TUNE, settings, "vg/data", on=cached).stdout


def test_a_detach_prints_the_command_that_brings_the_cache_back(lvwc, cached):
    lvwc(*TUNE, "high_watermark=70 max_age=30 start_sector=0", "vg/data", on=cached)
    before = segment(cached)
    lvwc(*TUNE, "cleaner=1", "vg/data", on=cached)
    (command,) = recommended(lvwc("lvconvert", "--splitcache", "vg/data", on=cached).stdout)
    assert "max_age=30 ms" in lvwc(*shlex.split(command)[1:], "-y").stdout
    assert segment(cached) == before


def test_a_recommended_command_is_about_the_same_image_files(lvwc, cached):
    Cache(cached).fill({**DIRTY, 1 << 40: b"\2" * 4096})
    (command,) = recommended(lvwc("check", "vg/data", on=cached, check=5).stderr)
    (command,) = recommended(lvwc(*shlex.split(command)[1:], check=5).stderr)
    lvwc(*shlex.split(command)[1:])
    lvwc("check", "vg/data", on=cached)


def test_a_dry_run_leads_with_its_costs(lvwc, cached):
    Cache(cached).fill(DIRTY)
    detach = ("lvconvert", "--splitcache", "--json", "vg/data")
    plan = lvwc(*detach, "--test", on=cached).json()
    assert (plan["erases"], plan["estimated_pause_ms"]) == ([], 0)
    assert plan["estimated_ms"] >= 0
    plan = lvwc(*detach, "--test", "--discard-cached-writes", on=cached).json()
    assert plan["erases"] == ["every write to vg/data that is only in its cache"]
    plan = lvwc(*detach, on=cached).json()
    assert (plan["estimated_ms"], plan["estimated_pause_ms"]) == (None, None)


@pytest.mark.parametrize("command", ["check", "rescue"])
def test_advice_fits_a_cachevol(lvwc, cached, command):
    assert "is the cachevol of vg/data" in lvwc(command, "vg/fast", on=cached, check=5).stderr
    said = lvwc(command, "vg/data_wcorig", on=cached, check=5).stderr
    assert "part of the cached volume vg/data" in said


def test_check_knows_a_dirty_former_cache(lvwc, tmp_path):
    (tmp_path / "old").mkdir()
    old, vg = make_vg(tmp_path / "old", cached={}), make_vg(tmp_path)
    Cache(old).fill(DIRTY)
    vg.write_lv("fast", 0, old.read_lv("fast_cvol", 0, MIB))
    said = lvwc("check", "vg/fast", on=vg, check=5).stderr
    assert "holds 20 blocks that never reached their volume" in said
    assert "attach" not in said


@pytest.mark.parametrize("command", ["lvs", "lvs -o lv_name", "check", "table", "history"])
def test_a_report_takes_both_spellings_of_json(lvwc, cached, command):
    ours, stocks = (
        lvwc(*command.split(), *spelling, "vg/data", on=cached).json()
        for spelling in (["--json"], ["--reportformat", "JSON"])
    )
    assert ours == stocks


def test_health_fails_in_json_too(lvwc):
    answer = lvwc("health", "--json", "--timeout", 'a"b', check=3).json()
    assert answer["status"] == "UNKNOWN"
    assert 'a"b' in answer["summary"]


@pytest.mark.parametrize("command", ["lvconvert --splitcache -t", "lvs -a -o devices"])
def test_json_is_utf8_whatever_a_path_is(tmp_path, command):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    (tmp_path / "plain").mkdir()
    make_vg(tmp_path / "plain", cached={})
    (tmp_path / "plain").rename(folder)
    devices = f"{folder}/slow.img,{folder}/fast.img"
    line = f'lvwc {command} --json --devices "$0" vg >"$1"'
    run(["sh", "-c", line, devices, tmp_path / "out"])
    text = (tmp_path / "out").read_text(encoding="utf-8")
    assert "caf\ufffd/" in json.dumps(json.loads(text), ensure_ascii=False)


def test_the_metadata_names_the_real_command_line(lvwc, cached):
    lvwc(*TUNE, "max_age=5\nlow_watermark=1", "vg/data", on=cached)
    (event,) = lvwc("history", "--json", on=cached).json()["events"]
    assert (event["event"], event["time"], event["before"]) == ("attached", None, None)
    assert event["after"]["settings"] == {"low_watermark": 1, "max_age": 5}
    stored = cached.pvs[0].path.read_bytes()[:MIB]
    assert b"lvwc lvchange --cachesettings 'max_age=5 low_watermark=1' vg/data --devices" in stored


def test_verbose_lvs_adds_size_fill_and_health(lvwc, cached):
    headings, row = lvwc("lvs", "-v", on=cached).stdout.splitlines()
    assert headings.split()[-3:] == ["CacheSize", "Used%", "Health"]
    assert re.search(r" \d+\.00m *$", row)
