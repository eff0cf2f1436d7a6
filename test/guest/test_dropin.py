# SPDX-License-Identifier: LGPL-2.1-or-later
"""With the links first in PATH, a writecache is lvwc's and all else is stock LVM's."""

import re

import pytest

from harness import DATA, PLAIN, Writer, dm, volumes

LINKS = 'PATH="$(dirname "$(dirname "$(command -v lvwc)")")/libexec/lvwc/bin:$PATH"\n'
SLOW_PV, FAST_PV = PLAIN[:2]

EVERYDAY = f"""
    lvcreate -n a -L 16M vg {SLOW_PV}
    lvchange -an vg/a
    lvchange -ay vg/a vg/absent
    lvchange --addtag x vg/a
    lvconvert --splitcache vg/a
    lvconvert --nonsense
    lvs -a -o +lv_tags,writecache_total_blocks
"""
DM_CACHE = f"""
    lvcreate -n a -L 16M vg {SLOW_PV}
    lvcreate -n b -an -L 32M vg {FAST_PV}
    lvconvert -y --type cache --cachevol b vg/a
    lvchange --cachesettings migration_threshold=4096 vg/a
    lvchange --refresh vg
    lvs -o lv_name,segtype,cache_settings
    lvconvert --splitcache vg/a
    lvcreate -y --type cache -n c -L 16M --cachevol b vg {SLOW_PV}
    lvchange --cachemode writeback vg/c
    lvconvert --uncache vg/c
    lvcreate --help
    lvs --version
    lvs
"""


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(EVERYDAY, id="everyday"),
        pytest.param(DM_CACHE, id="dm-cache", marks=pytest.mark.full),
    ],
)
def test_a_script_without_a_writecache_behaves_the_same(guest, script):
    guest.run(["vgcreate", "vg", SLOW_PV, FAST_PV])
    blank = guest.snapshot()
    seen = []
    for path in ("", LINKS):
        guest.restore(blank)
        results = [guest.run(path + line, check=False) for line in script.strip().splitlines()]
        seen.append([(each.returncode, each.stdout, each.stderr) for each in results])
        guest.take_down()
    assert "/lvwc/bin/lvs" in guest.run(LINKS + "command -v lvs").stdout
    assert seen[0][0][0] == 0
    assert seen[1] == seen[0]


def test_the_main_job_through_the_links_is_ours(vg):
    writer = Writer(vg, DATA).start()
    script = """
        lvconvert -y --type writecache --cachevol fast vg/data
        lvchange --cachesettings 'high-watermark=10%, low-watermark=5%' vg/data
        lvchange --refresh vg/data
        lvs --noheadings -o lv_name -o+writecache_high_watermark vg/data
        lvconvert --splitcache vg/data
    """
    traced = "strace -f --seccomp-bpf -e execve -o /tmp/execs bash -e"
    output = vg.run(LINKS + traced, stdin=script).stdout
    assert ["data", "10"] in [line.split() for line in output.splitlines()]
    handed_over = [line for line in vg.read("/tmp/execs").splitlines() if 'bin/lvm"' in line]
    assert handed_over
    assert not [line for line in handed_over if "lvconvert" in line or "lvchange" in line]
    writer.verify()
    volumes.assert_detached(vg)


@pytest.mark.both_debians
def test_stock_does_the_part_of_a_line_that_we_lack(cached):
    tune = LINKS + "lvchange --cachesettings high_watermark=70 --ignoremonitoring"
    with volumes.unchanged(cached):
        assert "no*" in cached.run(f"{tune} --addtag 'no*' vg/data", check=3).stderr
    writer = Writer(cached, DATA).start()
    both = cached.run(f"{tune} --addtag db -r 512 --reportformat json vg/data")
    assert both.stdout.rstrip().endswith("}")
    assert not re.search("tuned|leaked", both.output)
    assert "high_watermark 70" in dm.table(cached, "vg/data")
    # The tag still names the volume when each part runs.
    cached.run(LINKS + "lvchange --cachesettings low_watermark=20 --deltag db -aay @db")
    assert "low_watermark 20" in dm.table(cached, "vg/data")
    shown = cached.stock("lvs", "--noheadings", "-o", "lv_tags,lv_read_ahead", "vg/data")
    assert shown.stdout.split() == ["256.00k"]
    cached.run(LINKS + "lvconvert --splitcache -b vg/data")
    writer.verify()
    volumes.assert_detached(cached)


def test_an_activation_with_an_option_that_we_lack_is_stock_s(cached):
    cached.run(LINKS + "lvchange -an vg/data; lvchange -aay --sysinit vg")
    assert dm.is_cached(cached, "vg/data")


@pytest.mark.full
def test_dm_cache_goes_to_stock_without_the_links_too(guest):
    guest.run(f"vgcreate vg {SLOW_PV} {FAST_PV}; lvcreate -n b -an -L 32M vg {FAST_PV}")
    guest.run(f"lvcreate -y --type cache -n a -L 16M --cachevol b vg {SLOW_PV}")
    guest.lvwc("lvchange", "--cachesettings", "migration_threshold=4096", "vg/a")
    assert "migration_threshold 4096" in dm.table(guest, "vg/a")
    guest.lvwc("lvconvert", "--uncache", "vg/a")
    assert volumes.layout(guest) == {"a": "linear"}
