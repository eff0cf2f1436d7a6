# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes sound inputs for each fuzzer to start from: seeds.py FOLDER."""

import struct
import sys
import tempfile
from pathlib import Path

from lvm_image import KIB, MIB, Pv, Vg, read_at

SAMPLE = Path(__file__).parents[1] / "unit/metadata/sample.vg"
COMMAND_LINES = (
    "lvconvert -y --type writecache --cachevol fast --cachesettings=max_age=5s vg/data",
    "lvconvert --splitcache --timeout 1.5min -tvv --devices a.img,b.img /dev/mapper/vg--a-lv",
    "lvchange -ay --config global{umask=077}tags{db{}} -- /dev/vg/lv",
    "lvcreate --type writecache -L8g -n lv --cachedevice @pmem --cachesize 1g vg",
    "lvs -a -o+writecache_mode -S lv_size>1g --reportformat json",
)


def pv_head() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        pv = Pv(Path(folder) / "pv", 16 * MIB, area_size=8 * KIB)
        vg = Vg([pv])
        vg.linear("data", 4 * MIB)
        vg.commit()
        return read_at(pv.path, 0, 6 * KIB + 1)


def cache(block_size: int) -> bytes:
    count = (64 * KIB - 4 * KIB) // (block_size + 16)
    entries = [(8, 1), (8, 2), (0, 3), (64, 9)]
    entries += [(2**64 - 1, 2**64 - 1)] * (count - len(entries))
    superblock = struct.pack("<IIIIQQ32x", 0x23489321, 1, block_size, 0, count, 5)
    return superblock + b"".join(struct.pack("<QQ", *entry) for entry in entries)


def seeds() -> dict[str, list[bytes]]:
    return {
        "label": [pv_head()],
        "metadata": [SAMPLE.read_bytes()],
        "settings": [
            b"High-Watermark = 70%, low_watermark=35 max_age=1.5min nofua=0 cleaner",
            b"block_size=4k start_sector=8 writeback_jobs=default pause_writeback=100ms",
        ],
        "status_line": [
            b"-5 100 90 2 1 2 3 4 5 6 7 8 9 10",
            b"p 253:1 253:2 4096 5 high_watermark 70 low_watermark 20 nofua",
        ],
        "cache_image": [cache(512), cache(4096)],
        "command_line": [line.replace(" ", "\n").encode() for line in COMMAND_LINES],
    }


if __name__ == "__main__":
    for name, inputs in seeds().items():
        corpus = Path(sys.argv[1]) / name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (corpus / f"seed{number}").write_bytes(data)
