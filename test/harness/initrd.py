# SPDX-License-Identifier: LGPL-2.1-or-later
"""The initramfs of one guest: it mounts the root image and unpacks the payload into it.

The payload is the harness's own programs and the build under test, so none is in a cached image.
"""

import functools
import io
import os
import shutil
import stat
import tarfile
import tempfile
from pathlib import Path

from .cache import HarnessError, cached, host, locked
from .image import Kernel

CHECKOUT = Path(__file__).resolve().parents[2]
PAYLOAD = Path(__file__).resolve().parent / "payload"


def build_dir() -> Path:
    return Path(os.environ.get("LVWC_BUILD_DIR") or CHECKOUT / "build").resolve()


def _compiled(name: str, *flags: str) -> Path:
    source = (PAYLOAD / name).with_suffix(".c")

    def build(folder: Path) -> None:
        host("cc", "-O2", "-D_GNU_SOURCE", *flags, "-o", folder / name, source)

    return cached(source.stem, source.read_text(), build) / name


def _stage_payload(stage: Path, *, install: bool) -> None:
    """Fill `stage` with the files that every boot copies to the guest's root."""
    makefile = build_dir() / "Makefile"
    if install and makefile.exists():
        with locked(build_dir() / "install.lock"):
            host("make", "-s", "-j2", "install", f"DESTDIR={stage}", cwd=build_dir())
    elif install and os.environ.get("LVWC_BUILD_DIR"):
        raise HarnessError(f"LVWC_BUILD_DIR: {makefile} is missing; run configure there")
    folder = stage / "opt/harness"
    folder.mkdir(parents=True)
    for name in ("init", "reset", "agent.py"):
        shutil.copy(PAYLOAD / name, folder)
    shutil.copy(_compiled("ackwriter", "-static"), folder)
    shutil.copy(_compiled("tripwire.so", "-shared", "-fPIC"), folder)


def _tar(stage: Path) -> bytes:
    # Folders are left out: unpacking /lib would replace the symbolic link of that name.
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path in sorted(stage.rglob("*")):
            if path.is_symlink() or not path.is_dir():
                tar.add(path, str(path.relative_to(stage)))
    return buffer.getvalue()


def _cpio_member(inode: int, name: str, data: bytes) -> bytes:
    fields = (inode, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
    head = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (head, data))


@functools.cache
def contents(kernel: Kernel, *, install: bool) -> bytes:
    busybox = shutil.which("busybox")
    if not busybox:
        raise HarnessError("busybox is missing; install busybox-static")
    with tempfile.TemporaryDirectory(prefix="lvwc-stage-") as stage:
        _stage_payload(Path(stage), install=install)
        payload = _tar(Path(stage))
    members = {
        "init": (PAYLOAD / "initramfs-init").read_bytes(),
        "busybox": Path(busybox).read_bytes(),
        "payload.tar": payload,
        **{module.name: module.read_bytes() for module in kernel.boot_modules.iterdir()},
        "TRAILER!!!": b"",
    }
    return b"".join(_cpio_member(inode, *member) for inode, member in enumerate(members.items(), 1))
