# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc lvs on image files, and the command lines of status, health, metrics and advise."""

import json
import re
import shlex
from pathlib import Path

import pytest
from lvm_image import MIB, Pv, Vg, make_vg

MAN = Path(__file__).parents[2] / "man"


@pytest.fixture
def vg(tmp_path):
    group = Vg([Pv(tmp_path / "slow.img", 512 * MIB), Pv(tmp_path / 'fa\\s"t.img')])
    group.linear("data", 64 * MIB, tags=["db", "a"])
    group.linear("log.2-b", 16 * MIB)
    group.add_lv("plain", group.allocate(8 * MIB, 0), group.allocate(8 * MIB, 0, 1), tags=["db"])
    group.linear("pool_tdata", 32 * MIB, visible=False)
    group.linear("pool_tmeta", 4 * MIB, visible=False)
    pool = {"extent_count": 8, "type": "thin-pool", "metadata": "pool_tmeta", "pool": "pool_tdata"}
    group.add_lv("pool", pool | {"transaction_id": 0, "chunk_size": 128})
    for cachevol in ("fast", "fast2", "fast3"):
        group.linear(cachevol, 8 * MIB, 1)
    group.attach("data", "fast", high_watermark=10, low_watermark=5, max_age=3000)
    group.attach("log.2-b", "fast2", 512, writeback_jobs=7)
    group.attach("pool_tdata", "fast3", 512, high_watermark=80)
    return group.commit()


@pytest.fixture
def lvs(lvwc, vg):
    def rows(arguments):
        listed = lvwc("lvs", "--noheadings", "--separator=|", *shlex.split(arguments), on=vg)
        return [line.strip() for line in listed.stdout.splitlines()]

    return rows


def test_the_overview_lists_cached_volumes_and_writes_nothing(lvwc, vg):
    before = vg.fingerprint()
    lines = lvwc("lvs", on=vg).stdout.splitlines()
    assert " ".join(lines[0].split()) == (
        "LV VG LSize Mode High% Low% UsedBlocks WritebackJobs WritebackBlocks"
    )
    assert [line.split()[:5] for line in lines[1:]] == [
        ["data", "vg", "64.00m", "10", "5"],
        ["log.2-b", "vg", "16.00m", "50", "45"],
        ["pool", "vg", "32.00m", "80", "45"],
    ]
    assert max(map(len, lines)) <= 80
    assert vg.fingerprint() == before


def test_what_is_unknown_is_empty(lvs):
    fields = "block_size,max_age,cleaner,mode,used_blocks,used_size,error,flushes".split(",")
    assert lvs("-o name," + ",".join(f"writecache_{field}" for field in fields)) == [
        "data|4096|3000|0|||||",
        "log.2-b|512||0|||||",
        "plain||||||||",
        "pool|512||0|||||",
    ]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("-S writecache_high_watermark>10", "log.2-b pool"),
        ("-S writecache_high_watermark<50", "data"),
        ("-S writecache_high_watermark=undefined", "plain"),
        ("-S writecache_used_blocks=0", ""),
        ("-S writecache_used_size>1k", ""),
        ("-S 'WRITECACHE_BLOCK_SIZE = 512 && size>16m || lv_tags={a}'", "data pool"),
        ("-O -writecache_high_watermark", "plain pool log.2-b data"),
        ("-O 'size, -name'", "plain log.2-b pool data"),
        ("@db", "data plain"),
        ("/dev/vg/", "data log.2-b plain pool"),
        ("/dev/mapper/vg-log.2--b vg/fast_cvol vg/fast_cvol", "[fast_cvol] log.2-b"),
        ("-a -S name=~^data", "data [data_wcorig]"),
    ],
)
def test_rows(lvs, arguments, names):
    assert lvs(f"-o name {arguments}") == names.split()


def test_all_adds_the_layers_of_each_cache(lvs):
    assert [row.split("|")[0] for row in lvs("-a vg/pool")] == [
        "[fast3_cvol]",
        "pool",
        "[pool_tdata]",
        "[pool_tdata_wcorig]",
    ]


def test_options_add_remove_and_format(lvs):
    assert lvs("-o+writecache_low_watermark -o-vg_name,origin vg/data") == [
        "data|64.00m|[fast_cvol]|5"
    ]
    assert lvs("-o name,origin,pool_lv,size -o#origin,pool_lv vg/plain") == ["plain|16.00m"]
    assert lvs("-o ' LV_Size , segtype,' --units k --nosuffix vg/data") == ["65536.00|writecache"]
    assert lvs("-o cache_settings,devices --nameprefixes vg/data") == [
        "LVM2_CACHE_SETTINGS='high_watermark=10,low_watermark=5,max_age=3000'|"
        "LVM2_DEVICES='data_wcorig(0)'"
    ]


def test_json_has_a_row_for_each_segment_and_keeps_odd_paths(lvwc, vg):
    slow, fast = (pv.path for pv in vg.pvs)
    text = lvwc("lvs", "--reportformat=json", "-o", "segtype,devices", "vg/plain", on=vg).stdout
    assert json.loads(text)["report"][0]["lv"] == [
        {"segtype": "linear", "devices": f"{slow}(20)"},
        {"segtype": "striped", "devices": f"{slow}(22),{fast}(0)"},
    ]


def test_a_missing_volume_does_not_hide_the_others(lvwc, vg):
    result = lvwc("lvs", "vg/dta", "vg/pool", "other", on=vg, check=5)
    assert "pool" in result.stdout
    assert "vg/dta" in result.stderr
    assert "other" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o writecache_high_watermrk", "did you mean writecache_high_watermark?"),
        ("-O high_watermark", "did you mean writecache_high_watermark?"),
        ("-S writecache_zzz=1", 'no field "writecache_zzz"'),
        ("-S writecache_used_blocks>many", "selection is not understood"),
        ("-S '(name=a'", "selection is not understood"),
        ("-S " + "(" * 5000 + "name=a", "64 levels"),
        ("-o " + "name," * 2000, "at most 1024 fields"),
        ("-o name -o-name", "no field to show"),
        ("-o lv_kernel_major", "for image files"),
        ("--segments", "--segments needs stock lvs"),
        ("--nolocking", "--nolocking works only"),
        ("--units x", '--units "x"'),
        ("--reportformat xml", "xml"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_one_sentence(lvwc, vg, arguments, words):
    result = lvwc("lvs", *shlex.split(arguments), on=vg, check=3)
    (line,) = result.stderr.splitlines()
    assert words in line
    assert not result.stdout


def test_help_and_the_manual_list_every_field(lvwc, vg):
    text = lvwc("lvs", "-o", "writecache_all", "--reportformat", "json", on=vg).stdout
    fields = {*json.loads(text)["report"][0]["lv"][0], "writecache_all"}
    assert set(re.findall(r"writecache_\w+", lvwc("lvs", "-o", "help").stdout)) == fields
    assert set(re.findall(r"writecache_\w+", (MAN / "lvwc-lvs.8").read_text())) == fields


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("status --interval soon", '"soon" is not a duration'),
        ("status --interval 0", "between 10ms and 24h"),
        ("status --count 0", "--count"),
        ("status @", "a tag must follow"),
        ("advise --duration 1,5s vg/data", "a comma"),
        ("advise --duration 0 vg/data", "above 0"),
    ],
)
def test_bad_command_lines(lvwc, line, words):
    (message,) = lvwc(*line.split(), check=3).stderr.splitlines()
    assert words in message


@pytest.mark.parametrize("arguments", ["--bogus", "--timeout=a|b", "--expect=", "--expect=a/b/c"])
def test_health_says_unknown_on_standard_output(lvwc, arguments):
    assert re.fullmatch(r"LVWC UNKNOWN: [^|\n]+\n", lvwc("health", arguments, check=3).stdout)


def test_advise_has_nothing_to_watch_in_image_files(lvwc, vg):
    assert "not active" in lvwc("advise", "vg/data", on=vg, check=5).stderr


def test_names_under_another_device_dir_are_understood(lvwc, tmp_path):
    vg = make_vg(tmp_path, cached={})
    (lvwc.system_dir / "lvm.conf").write_text('devices { dir = "/srv/nodes" }')
    for name in ("/srv/nodes/vg", "/srv/nodes/vg/", "/srv/nodes/vg/data", "/dev/vg"):
        assert lvwc("lvs", "--noheadings", name, on=vg).stdout.split()[:2] == ["data", "vg"]
        assert lvwc("lvchange", "--cachesettings", "max_age=1s", name, on=vg).stdout
    # Which error follows depends on this machine's kernel, but it is not one about the name.
    assert "does not name a volume" not in lvwc("status", "/srv/nodes/vg/data", check=5).stderr
    assert "does not name a volume" in lvwc("status", "/srv/other/vg/data", check=3).stderr


@pytest.mark.parametrize(
    ("kind", "first"),
    [("FULL", ["lv_name", "writecache_mode"]), ("1", ["LV", "Mode"]), ("none", ["data"])],
)
def test_headings(lvwc, tmp_path, kind, first):
    vg = make_vg(tmp_path, cached={})
    shown = lvwc("lvs", "--headings", kind, "-o", "name,writecache_mode", on=vg).stdout
    assert shown.splitlines()[0].split() == first
