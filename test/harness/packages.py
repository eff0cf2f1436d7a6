# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a user gets, built outside the checkout from its last commit."""

import functools
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from .cache import cache_dir, cached, host
from .initrd import CHECKOUT

KEEP_SECONDS = 6 * 3600
JOBS = f"-j{os.cpu_count()}"


@functools.cache
def commit() -> str:
    return host("git", "rev-parse", "HEAD", cwd=CHECKOUT).strip()


def _for_commit(kind: str, build: Callable[[Path], None]) -> Path:
    """Like `cached`, but drops what was built for earlier commits some hours ago."""

    def renew(folder: Path) -> None:
        for old in cache_dir().glob(f"{kind}-*/"):
            if time.time() - old.stat().st_mtime > KEEP_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        build(folder)

    return cached(kind, commit(), renew)


def _shell(script: str, folder: Path) -> None:
    host("sh", "-ec", script, cwd=folder)


def _clone(folder: Path) -> Path:
    host("git", "clone", "-q", CHECKOUT.as_uri(), folder / "clone")
    host("git", "checkout", "-q", commit(), cwd=folder / "clone")
    return folder / "clone"


def _install(source: Path, archive: Path) -> None:
    """Build with the default prefix. The archive has no folders, which could replace links."""
    script = f"""
        ./configure --disable-unit-tests CFLAGS=-O0
        make {JOBS} install DESTDIR="$PWD/stage"
        find stage ! -type d -printf '%P\\n' | tar -cf stage.tar -C stage -T -
    """
    _shell(script, source)
    (source / "stage.tar").rename(archive)


def from_source() -> Path:
    """A folder with the tarball, and what it and a clone install: tarball.tar and clone.tar.

    The sources and build trees are gone, so nothing can lean on them.
    """

    def build(folder: Path) -> None:
        clone = _clone(folder)
        _shell("autoreconf -fi", clone)
        _install(clone, folder / "clone.tar")
        _shell("make dist; mv lvwc-*.tar.gz ..", clone)
        shutil.rmtree(clone)
        _shell("mkdir tarball; tar -xf lvwc-*.tar.gz -C tarball --strip-components=1", folder)
        _install(folder / "tarball", folder / "tarball.tar")
        shutil.rmtree(folder / "tarball")

    return _for_commit("source", build)


def debian() -> Path:
    """A folder with all that dpkg-buildpackage makes."""

    def build(folder: Path) -> None:
        clone = _clone(folder)
        host("dpkg-buildpackage", "--no-sign", cwd=clone)
        shutil.rmtree(clone)

    return _for_commit("debian", build)


def deb(name: str) -> Path:
    (package,) = debian().glob(f"{name}_*.deb")
    return package


def rpms() -> Path:
    """A folder with the RPMs of the tarball. Their build dependencies have Debian's names here."""

    def build(folder: Path) -> None:
        (tarball,) = from_source().glob("lvwc-*.tar.gz")
        macros = {
            "_topdir": folder / "top",
            "_dbpath": folder / "top/db",
            "_rpmdir": folder,
            "optflags": "-O0",
        }
        options = [f"--define={name} {value}" for name, value in macros.items()]
        host("rpmbuild", "-tb", "--nodeps", "--without=check", *options, tarball)
        shutil.rmtree(folder / "top")

    return _for_commit("rpm", build)
