# SPDX-License-Identifier: LGPL-2.1-or-later
"""The usual volume group of a test, and what stock LVM says about it."""

import contextlib
import re
from collections.abc import Iterator

from . import dm
from .guest import Guest
from .machine import PMEM, SLOW

DATA = "/dev/vg/data"
ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachevol", "fast", "vg/data")
DETACH = ("lvconvert", "--splitcache", "vg/data")
CACHED_DEVICES = ("vg/data", "vg/data_wcorig", "vg/fast_cvol")


def make_vg(
    guest: Guest,
    origin: str = SLOW,
    cache: str = PMEM[0],
    *,
    size: str = "512M",
    cache_size: str = "32M",
    mkfs: str = "",
    cached: str | None = None,
    active: bool = True,
) -> None:
    """Make vg/data on `origin` and an inactive vg/fast on `cache`. Every device must be blank.

    `mkfs` is a command to run on vg/data. With `cached`, stock LVM attaches vg/fast with those
    settings ("" for none). The devices are restored from a template after the first time.
    """
    script = f"""
        vgcreate -q vg {origin} {cache}
        lvcreate -q -an -Zn -n fast -L {cache_size} vg {cache}
        lvcreate -q -Zn -n data -L {size} vg {origin}
    """
    if mkfs:
        script += f"{mkfs} {DATA}\n"
    if cached is not None:
        script += " ".join(ATTACH) + (f" --cachesettings '{cached}'" if cached else "")
    guest.template(script, lambda: guest.run(script + "\nvgchange -q -an vg"))
    if active:
        guest.stock("lvchange", "-ay", "vg/data")


def mount(guest: Guest, device: str = DATA, folder: str = "/mnt/data") -> str:
    guest.run(["mount", "-o", "X-mount.mkdir", device, folder])
    return folder


def lvs(guest: Guest, fields: str, *arguments: str) -> list[dict[str, str]]:
    """The rows of stock `lvs -a`."""
    report = guest.stock("lvs", "-a", "--reportformat", "json", "-o", fields, *arguments).json()
    return list(report["report"][0]["lv"])


def layout(guest: Guest, vg: str = "vg") -> dict[str, str]:
    """Each LV's segment type. Hidden LVs are in brackets."""
    return {row["lv_name"]: row["segtype"] for row in lvs(guest, "lv_name,segtype", vg)}


def seqno(guest: Guest, vg: str = "vg") -> int:
    return int(guest.stock("vgs", "--noheadings", "-o", "vg_seqno", vg).stdout)


def assert_consistent(guest: Guest, vg: str = "vg") -> None:
    """The backup file is current, and stock's checks have nothing to say."""
    # Read first, because a stock report renews a stale backup.
    backup = re.search(r"seqno = (\d+)", guest.read(f"/etc/lvm/backup/{vg}"))
    checked = guest.stock("vgck", vg)
    assert not checked.output, checked
    assert backup, "the backup file has no sequence number"
    assert int(backup[1]) == seqno(guest, vg), "the backup file is stale"


def assert_cached(guest: Guest) -> None:
    """vg/data runs with its cache, in the kernel and in the metadata, and nothing else is left."""
    assert dm.is_cached(guest, "vg/data")
    dm.assert_settled(guest, *CACHED_DEVICES)
    found = layout(guest)
    assert found == {"data": "writecache", "[data_wcorig]": "linear", "[fast_cvol]": "linear"}, (
        found
    )


def assert_detached(guest: Guest) -> None:
    """vg/data runs without a cache, vg/fast is an ordinary LV, and nothing else is left."""
    assert not dm.is_cached(guest, "vg/data")
    dm.assert_settled(guest, "vg/data")
    found = layout(guest)
    assert found == {"data": "linear", "fast": "linear"}, found


@contextlib.contextmanager
def unchanged(guest: Guest) -> Iterator[None]:
    """Asserts that the block leaves every byte of every device, and every mapping, as it was."""

    def kernel_state() -> str:
        return guest.run("dmsetup table; dmsetup info -c -o name,uuid,attr").stdout

    mappings, before = kernel_state(), guest.snapshot()
    yield
    written = [device for device, now in guest.snapshot().items() if now != before[device]]
    assert not written, f"written to: {written}"
    assert kernel_state() == mappings, f"the mappings were:\n{mappings}"


def refused(guest: Guest, *arguments: object, code: int = 5) -> str:
    """Run lvwc, assert that it fails and changes nothing, and return its message."""
    with unchanged(guest):
        return guest.lvwc(*arguments, check=code).stderr
