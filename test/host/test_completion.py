# SPDX-License-Identifier: LGPL-2.1-or-later
"""Presses Tab in a real bash, and reads the line that results."""

import os
import pty
import select
import subprocess

import pytest
from installed import environment, folder
from lvm_image import MIB, make_vg

# Ctrl-T prints the line and clears it.
SHOW_LINE = r"""bind -x '"\C-t": printf "<%s>%s\n" "$READLINE_LINE" END; READLINE_LINE='"""
IMAGES = "--devices slow.img,fast.img"


@pytest.fixture(scope="module")
def press(tmp_path_factory):
    home = tmp_path_factory.mktemp("shell")
    vg = make_vg(home, cached={})
    vg.linear("plain", 8 * MIB)
    vg.commit()
    (home / "rc").write_text(f". {folder('bashcompletiondir')}/lvwc\n{SHOW_LINE}\nPS1=READY\n")
    ours, theirs = pty.openpty()
    env = environment({"TERM": "dumb", "HOME": str(home), "INPUTRC": "/dev/null"})
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    argv = ["bash", "--rcfile", "rc", "-i"]
    shell = subprocess.Popen(argv, cwd=home, env=env, start_new_session=True, **streams)

    def read_until(ending):
        shown = ""
        while not shown.endswith(ending):
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096).decode()
        return shown

    def type_keys(keys):
        os.write(ours, keys.encode() + b"\x14")
        shown = read_until("READY")
        while ">END" not in shown:
            shown += read_until("READY")
        return shown.rpartition(">END")[0].rpartition("<")[2]

    read_until("READY")
    yield type_keys
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("lvco", "nvert "),
        ("help resc", "ue "),
        ("lvconvert --spl", "itcache "),
        ("lvconvert --backg", ""),
        ("lvconvert --type ", "writecache "),
        ("lvconvert --type=w", "ritecache "),
        ("lvchange --preset ce", "ph-osd "),
        ("lvchange --cachesettings hi", "gh_watermark="),
        ("lvchange --cachesettings high_watermark=10,lo", "w_watermark="),
        ("lvchange --cachesettings 'high_watermark=10 lo", "w_watermark='"),
        ("table --devices sl", "ow.img "),
        (f"table {IMAGES} ", "vg/data "),
        (f"table {IMAGES} vg/data ", ""),
        (f"lvconvert {IMAGES} --type writecache vg/p", "lain "),
        (f"lvconvert {IMAGES} --splitcache vg/p", ""),
        ("lvs -o lv_name,writecache_high", "_watermark "),
        ("lvs -o+writecache_high", "_watermark "),
        ("lvs -O -writecache_used_b", "locks "),
    ],
)
def test_tab(press, typed, added):
    assert press(f"lvwc {typed}\t") == f"lvwc {typed}{added}"
