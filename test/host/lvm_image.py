# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds and reads LVM volume groups in sparse image files, with no root and no lvm.

    vg = make_vg(tmp_path, cached={"high_watermark": 70})
    run("lvwc", "lvs", "--devices", vg.devices)
    assert vg.read()["logical_volumes"]["data"]["segment1"]["type"] == "writecache"

Metadata is plain dicts and lists: edit `vg.tree`, then call `vg.commit()`.
"""

import hashlib
import os
import re
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SECTOR = 512
KIB = 1024
MIB = 1024 * KIB
FIRST_AREA = 4096
HEADER = struct.Struct("<16sIQQQQII")
MAGIC = b" LVM2 x[5A%r0N*>"
TOKEN = re.compile(r'#[^\n]*|"(?:[^"\\]|\\.)*"|[{}\[\],=]|[^\s{}\[\],=#]+', re.DOTALL)

Tree = dict[str, Any]


def crc(data: bytes) -> int:
    return zlib.crc32(data, 0xF597A6CF ^ 0xFFFFFFFF) ^ 0xFFFFFFFF


def uuid(seed: str) -> str:
    """The same UUID for the same seed, with LVM's dashes."""
    digits = hashlib.sha256(seed.encode()).hexdigest()
    groups = (digits[at : at + 4] for at in range(6, 26, 4))
    return "-".join([digits[:6], *groups, digits[26:32]])


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_format_value, value)) + "]"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return str(value)


def format_tree(tree: Mapping[str, Any]) -> str:
    return "".join(
        f"{key} {{\n{format_tree(value)}}}\n"
        if isinstance(value, dict)
        else f"{key} = {_format_value(value)}\n"
        for key, value in tree.items()
    )


def _parse_value(token: str, tokens: Iterator[str]) -> object:
    if token == "[":
        items = iter(lambda: next(tokens), "]")
        return [_parse_value(item, tokens) for item in items if item != ","]
    if token.startswith('"'):
        return re.sub(r'\\(["\\])', r"\1", token[1:-1])
    return float(token) if "." in token else int(token)


def _parse_section(tokens: Iterator[str]) -> Tree:
    tree: Tree = {}
    for key in iter(lambda: next(tokens, "}"), "}"):
        is_section = next(tokens) == "{"
        tree[key] = _parse_section(tokens) if is_section else _parse_value(next(tokens), tokens)
    return tree


def parse_text(text: str) -> Tree:
    """A whole text, of a metadata area or a backup file."""
    return _parse_section(word for word in TOKEN.findall(text) if not word.startswith("#"))


def read_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as file:
        return os.pread(file.fileno(), size, offset)


def write_at(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), data, offset)


def fingerprint(path: Path) -> str:
    """A digest of a sparse file, which changes with any write."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        end = 0
        while True:
            try:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            except OSError:
                return digest.hexdigest()
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            digest.update(b"%d:" % start + os.pread(file.fileno(), end - start, start))


@dataclass
class Area:
    """A metadata area. All its state is on disk."""

    path: Path
    start: int
    size: int

    def _header(self) -> tuple[Any, ...]:
        sector = read_at(self.path, self.start, SECTOR)
        assert struct.unpack_from("<I", sector)[0] == crc(sector[4:]), "bad header checksum"
        return HEADER.unpack_from(sector, 4)

    @property
    def slot(self) -> tuple[int, int, int]:
        """The offset, size and checksum of the committed text."""
        offset, size, checksum = self._header()[4:7]
        return offset, size, checksum

    @property
    def ignored(self) -> bool:
        return bool(self._header()[7] & 1)

    def write_header(
        self,
        offset: int = 0,
        size: int = 0,
        checksum: int = 0,
        *,
        ignored: bool = False,
        precommitted: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        body = HEADER.pack(MAGIC, 1, self.start, self.size, offset, size, checksum, ignored)
        body = (body + struct.pack("<QQI", *precommitted)).ljust(SECTOR - 4, b"\0")
        write_at(self.path, self.start, struct.pack("<I", crc(body)) + body)

    def read_text(self) -> str | None:
        offset, size, checksum = self.slot
        if self.ignored or not offset:
            return None
        data = read_at(self.path, self.start + offset, min(size, self.size - offset))
        data += read_at(self.path, self.start + SECTOR, size - len(data))
        assert crc(data) == checksum, "bad text checksum"
        assert data.endswith(b"\0")
        return data[:-1].decode()

    def write_text(self, text: str | bytes, offset: int = SECTOR) -> None:
        """Commit any text, with good checksums, at an offset in the ring."""
        data = (text.encode() if isinstance(text, str) else text) + b"\0"
        assert len(data) <= self.size - SECTOR, "make the PV with a larger area_size"
        first = self.size - offset
        write_at(self.path, self.start + offset, data[:first])
        write_at(self.path, self.start + SECTOR, data[first:])
        self.write_header(offset, len(data), crc(data))


class Pv:
    """An image file with a label and 0, 1 or 2 empty metadata areas."""

    def __init__(
        self,
        path: Path,
        size: int = 128 * MIB,
        *,
        areas: int = 1,
        area_size: int = MIB - FIRST_AREA,
        label_sector: int = 1,
    ) -> None:
        self.path = path
        self.size = size
        self.id = uuid(f"PV {path}")
        self.label_sector = label_sector
        self.pe_start = -(-(FIRST_AREA + area_size) // MIB) * MIB
        self.data_end = size - area_size if areas == 2 else size
        self.areas = [Area(path, start, area_size) for start in (FIRST_AREA, self.data_end)][:areas]
        self.next_extent = 0
        path.write_bytes(b"")
        os.truncate(path, size)
        self.write_label()
        for area in self.areas:
            area.write_header()

    def write_label(self) -> None:
        body = struct.pack(
            "<I8s32sQ", 32, b"LVM2 001", self.id.replace("-", "").encode(), self.size
        )
        spans = [(self.pe_start, 0), (0, 0), *((a.start, a.size) for a in self.areas), (0, 0)]
        body += b"".join(struct.pack("<QQ", *span) for span in spans)
        body = (body + struct.pack("<II", 2, 1)).ljust(SECTOR - 20, b"\0")
        head = struct.pack("<8sQI", b"LABELONE", self.label_sector, crc(body))
        write_at(self.path, self.label_sector * SECTOR, head + body)


class Vg:
    """A volume group on PVs. Nothing is on disk before commit()."""

    def __init__(self, pvs: Sequence[Pv], name: str = "vg", extent_size: int = 4 * MIB) -> None:
        self.name = name
        self.pvs = list(pvs)
        self.extent_size = extent_size
        self.tree: Tree = {
            "id": uuid(f"VG {name} {pvs[0].path}"),
            "seqno": 0,
            "format": "lvm2",
            "status": ["RESIZEABLE", "READ", "WRITE"],
            "flags": [],
            "extent_size": extent_size // SECTOR,
            "max_lv": 0,
            "max_pv": 0,
            "metadata_copies": 0,
            "physical_volumes": {f"pv{n}": self._describe(pv) for n, pv in enumerate(pvs)},
            "logical_volumes": {},
        }

    def _describe(self, pv: Pv) -> Tree:
        return {
            "id": pv.id,
            "device": str(pv.path),
            "status": ["ALLOCATABLE"],
            "flags": [],
            "dev_size": pv.size // SECTOR,
            "pe_start": pv.pe_start // SECTOR,
            "pe_count": (pv.data_end - pv.pe_start) // self.extent_size,
        }

    @property
    def devices(self) -> str:
        """The value for --devices."""
        return ",".join(str(pv.path) for pv in self.pvs)

    @property
    def lvs(self) -> Tree:
        lvs: Tree = self.tree["logical_volumes"]
        return lvs

    def allocate(self, size: int, *pvs: int, chunk: int = 64 * KIB) -> Tree:
        """A segment on the PV with that index (0 by default), or striped over several."""
        pvs = pvs or (0,)
        extents, rest = divmod(size, self.extent_size * len(pvs))
        assert not rest, "the size must be whole extents on each stripe"
        segment: Tree = {"extent_count": extents * len(pvs), "type": "striped"}
        segment["stripe_count"] = len(pvs)
        if len(pvs) > 1:
            segment["stripe_size"] = chunk // SECTOR
        segment["stripes"] = []
        for index in pvs:
            segment["stripes"] += [f"pv{index}", self.pvs[index].next_extent]
            self.pvs[index].next_extent += extents
        return segment

    def add_lv(self, name: str, *segments: Tree, visible: bool = True, **keys: object) -> Tree:
        """Segments come from allocate(), or are dicts with extent_count, type and its keys."""
        lv: Tree = {
            "id": uuid(f"LV {self.name} {name}"),
            "status": ["READ", "WRITE", "VISIBLE"][: 2 + visible],
            "flags": [],
            **keys,
            "creation_time": 1700000000,
            "creation_host": "builder",
            "segment_count": len(segments),
        }
        start = 0
        for number, segment in enumerate(segments, 1):
            lv[f"segment{number}"] = {"start_extent": start, **segment}
            start += segment["extent_count"]
        self.lvs[name] = lv
        return lv

    def linear(self, name: str, size: int, pv: int = 0, **keys: Any) -> Tree:
        return self.add_lv(name, self.allocate(size, pv), **keys)

    def raid1(self, name: str, size: int, *pvs: int, **keys: Any) -> Tree:
        raids = []
        for leg, pv in enumerate(pvs):
            raids += [f"{name}_rmeta_{leg}", f"{name}_rimage_{leg}"]
            self.linear(raids[-2], self.extent_size, pv, visible=False)
            self.linear(raids[-1], size, pv, visible=False)
        segment = {"extent_count": size // self.extent_size, "type": "raid1"}
        segment |= {"device_count": len(pvs), "region_size": 4096, "raids": raids}
        return self.add_lv(name, segment, **keys)

    def attach(self, name: str, cachevol: str, block_size: int = 4096, **settings: object) -> None:
        """Cache an LV as stock LVM does, but for the names of its sub-LVs."""
        lv = self.lvs[name]
        segments = [lv.pop(f"segment{n + 1}") for n in range(lv["segment_count"])]
        cvol = self.lvs[f"{cachevol}_cvol"] = self.lvs.pop(cachevol)
        cvol["status"].remove("VISIBLE")
        cvol["flags"].append("CACHE_VOL")
        self.add_lv(f"{name}_wcorig", *segments, visible=False)
        lv["segment_count"] = 1
        lv["segment1"] = {
            "start_extent": 0,
            "extent_count": sum(segment["extent_count"] for segment in segments),
            "type": "writecache",
            "writecache": f"{cachevol}_cvol",
            "origin": f"{name}_wcorig",
            "writecache_block_size": block_size,
            **settings,
        }

    def text(self) -> str:
        stamp = {"contents": "Text Format Volume Group", "version": 1, "description": ""}
        stamp |= {"creation_host": "builder", "creation_time": 1700000000}
        return format_tree({self.name: self.tree, **stamp})

    @property
    def areas(self) -> list[Area]:
        return [area for pv in self.pvs for area in pv.areas]

    def commit(self, offset: int = SECTOR) -> "Vg":
        """Write `tree` with the next seqno to every area that is not ignored."""
        self.tree["seqno"] += 1
        text = self.text()
        for area in self.areas:
            if not area.ignored:
                area.write_text(text, offset)
        return self

    def read(self) -> Tree:
        """The VG's section as it is on disk now. Asserts that all copies agree."""
        texts = {area.read_text() for area in self.areas if not area.ignored}
        assert len(texts) == 1, "the metadata areas differ"
        tree: Tree = parse_text(texts.pop() or "")[self.name]
        return tree

    def reload(self) -> "Vg":
        """Make `tree` what is on disk, after another program changed it."""
        self.tree = self.read()
        return self

    def fingerprint(self) -> list[str]:
        """Equal before and after means that nothing was written."""
        return [fingerprint(pv.path) for pv in self.pvs]

    def _locate(self, name: str, offset: int) -> tuple[Path, int, int]:
        """The file and offset of a byte of a linear or striped LV, and how many follow it."""
        for segment in self.lvs[name].values():
            if not isinstance(segment, dict):
                continue
            within = offset - segment["start_extent"] * self.extent_size
            length = segment["extent_count"] * self.extent_size
            if 0 <= within < length:
                chunk = segment.get("stripe_size", 0) * SECTOR or length
                number, rest = divmod(within, chunk)
                row, stripe = divmod(number, segment["stripe_count"])
                key, extent = segment["stripes"][2 * stripe : 2 * stripe + 2]
                pv = self.pvs[int(key.removeprefix("pv"))]
                start = pv.pe_start + extent * self.extent_size
                return pv.path, start + row * chunk + rest, chunk - rest
        raise ValueError(f"{name} has no byte {offset}")

    def read_lv(self, name: str, offset: int, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            path, at, room = self._locate(name, offset + len(data))
            piece = read_at(path, at, min(room, size - len(data)))
            assert piece, f"{path} is cut short"
            data += piece
        return bytes(data)

    def write_lv(self, name: str, offset: int, data: bytes) -> None:
        done = 0
        while done < len(data):
            path, at, room = self._locate(name, offset + done)
            write_at(path, at, data[done : done + room])
            done += room


def make_vg(
    folder: Path,
    *,
    cached: Mapping[str, Any] | None = None,
    size: int = 64 * MIB,
    cache_size: int = 16 * MIB,
    name: str = "vg",
    **layout: Any,
) -> Vg:
    """Commit vg/data on slow.img and vg/fast on fast.img. `layout` goes to both PVs.

    With `cached` ({} for no settings, and "block_size" among them), the cache is attached.
    """
    spare = 64 * MIB + 2 * layout.get("area_size", 0)
    slow = Pv(folder / "slow.img", size + spare, **layout)
    fast = Pv(folder / "fast.img", cache_size + spare, **layout)
    vg = Vg([slow, fast], name)
    vg.linear("data", size, 0)
    vg.linear("fast", cache_size, 1)
    if cached is not None:
        vg.attach("data", "fast", **cached)
    return vg.commit()
