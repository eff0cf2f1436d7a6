# SPDX-License-Identifier: LGPL-2.1-or-later
"""Image files that a release wrote, and what it answered to a script of commands on them.

To record them, in test/host/released, with the build of that release:

    LVWC_BUILD_DIR=... PYTHONPATH=test python3 test/host/released_images.py
"""

import json
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import installed
from cache_image import Cache
from lvm_image import FIRST_AREA, MIB, Area, Pv, Tree, Vg, parse_text, read_at

from harness.cache import host
from harness.process import Result

ARCHIVE = Path(__file__).resolve().parent / "released/images.tar.xz"
ANSWERS = ARCHIVE.with_name("answers.json")
IMAGES = ["slow.img", "fast.img"]
DIRTY = {index * 40960: bytes([index + 1]) * 4096 for index in range(20)}
"""The blocks of vg/data that are only in its cache, by their offset."""

SCRIPT = [
    "lvs",
    "lvs --reportformat json --units b -o lv_name,lv_size,lv_tags,writecache_all",
    "table vg/data",
    "check --json vg/data",
    "lvchange --json --cachesettings high_watermark=70 vg/data",
    "lvchange --json --cachesettings max_age=30s vg/data",
    "lvchange --cachesettings high_watermark=101 vg/data",
    "table vg/data",
    "lvconvert --json -y --type writecache --cachevol spare vg/logs",
    "lvconvert --json --splitcache vg/logs",
    "rescue --json vg/data",
    "check --json vg/data",
    "lvconvert --json --splitcache vg/data",
    "table vg/data",
    "lvs -a --noheadings -o lv_name,segtype,lv_tags",
]


def read_lvs(folder: Path) -> Tree:
    text = Area(folder / IMAGES[0], FIRST_AREA, MIB - FIRST_AREA).read_text()
    lvs: Tree = parse_text(text or "")["vg"]["logical_volumes"]
    return lvs


def read_origin(folder: Path, offset: int) -> bytes:
    """A block of vg/data, which starts at the first extent of the first image."""
    return read_at(folder / IMAGES[0], MIB + offset, 4096)


def promised(line: str, result: Result) -> Any:
    """The part of a command's output that later versions must keep. Sentences may change."""
    if "json" not in line:
        return result.stdout
    answer = result.json()
    if "steps" in answer:
        answer["steps"] = {step["action"]: True for step in answer["steps"]}
        answer["summary"] = bool(answer["summary"])
    return answer


def play(lvwc: Callable[..., Result], folder: Path) -> Tree:
    """Run the script. `lvwc` takes the arguments, and the options of installed.run()."""
    answers = {}
    for number, line in enumerate(SCRIPT, 1):
        result = lvwc(*shlex.split(line), "--devices", ",".join(IMAGES), cwd=folder, check=False)
        answers[f"{number}: {line}"] = {"exit": result.returncode, "out": promised(line, result)}
    return answers | {"metadata at the end": read_lvs(folder)}


def _lvwc(*arguments: object, **options: Any) -> Result:
    return installed.run(["lvwc", *arguments], **options)


def _write_images(folder: Path) -> None:
    """Only lvcreate could make the LVs, and only the kernel the dirty blocks, so we do both."""
    vg = Vg([Pv(folder / name, 32 * MIB) for name in IMAGES], extent_size=MIB)
    for name, pv in zip(IMAGES, vg.tree["physical_volumes"].values(), strict=True):
        pv["device"] = name
    vg.linear("data", 8 * MIB, 0)
    vg.linear("fast", 4 * MIB, 1)
    # These are the tags of an lvcreate that was killed before it attached the cache.
    logs = vg.linear("logs", 8 * MIB, 0, tags=["lvwc_unfinished"])
    vg.linear("spare", 4 * MIB, 1, tags=["lvwc_new=" + logs["id"].replace("-", "")])
    vg.commit()
    attach = ["lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data"]
    settings = "high_watermark=70 low_watermark=20 pause_writeback=100"
    _lvwc(*attach, "--cachesettings", settings, "--devices", ",".join(IMAGES), cwd=folder)
    Cache(vg.reload()).fill(DIRTY)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _write_images(Path(scratch))
        anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--mtime=@0"]
        host("tar", "-cSJf", str(ARCHIVE), *anonymous, *IMAGES, cwd=Path(scratch))
        ANSWERS.write_text(json.dumps(play(_lvwc, Path(scratch)), indent=1) + "\n")
