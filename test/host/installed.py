# SPDX-License-Identifier: LGPL-2.1-or-later
"""The build under test, installed in a scratch folder, and a way to run programs there.

Tests run lvwc itself through the `lvwc` fixture of conftest.py.
"""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from harness.cache import host, locked
from harness.initrd import build_dir
from harness.process import Check, Result


@functools.cache
def root() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="lvwc-installed-"))
    atexit.register(shutil.rmtree, folder)
    (folder / "no-lvm-conf").mkdir()
    makefile = build_dir() / "Makefile"
    assert makefile.exists(), f"{makefile} is missing: configure there, or set LVWC_BUILD_DIR"
    with locked(makefile):
        host("make", "-s", "-j2", "install", f"DESTDIR={folder}", cwd=build_dir())
    return folder


@functools.cache
def make_variable(name: str) -> str:
    rule = f"show-variable: ; @echo '$({name})'"
    make = ["make", "-s", "--no-print-directory", "--eval", rule, "show-variable"]
    return host(*make, cwd=build_dir()).strip()


def folder(variable: str) -> Path:
    """Where a folder such as "sbindir" or "mandir" was installed."""
    return root() / make_variable(variable).lstrip("/")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Finds the installed program, library and presets, and not the host's LVM configuration."""
    return {
        **os.environ,
        "PATH": f"{folder('sbindir')}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(folder("libdir")),
        "LVWC_PRESET_PATH": str(folder("presetsdir")),
        "LVM_SYSTEM_DIR": str(root() / "no-lvm-conf"),
        **(extra or {}),
    }


def start(
    argv: Sequence[object], *, env: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[str]":
    """Start any program in that environment. The other options are Popen's."""
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options = {**defaults, **options}
    words = [str(word) for word in argv]
    return subprocess.Popen(words, env=environment(env), text=True, errors="replace", **options)


def finish(process: "subprocess.Popen[str]", check: Check, timeout: float) -> Result:
    started = time.monotonic()
    with process:
        try:
            out, err = process.communicate(timeout=timeout)
        finally:
            process.kill()
    words = cast(list[str], process.args)
    return Result(words, process.returncode, out, err, time.monotonic() - started).expect(check)


def run(argv: Sequence[object], *, check: Check = True, **options: Any) -> Result:
    """`check` is True for exit code 0, another expected code, or False for any."""
    return finish(start(argv, **options), check, 60)
