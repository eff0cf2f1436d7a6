# SPDX-License-Identifier: LGPL-2.1-or-later
"""The folder, outside any checkout, that holds what is slow to build."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

SUDO = ("sudo",) if os.geteuid() else ()


class HarnessError(Exception):
    """The harness or the guest failed, as opposed to a command under test."""


def cache_dir() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lvwc"
    path = Path(os.environ.get("LVWC_CACHE_DIR") or default)
    path.mkdir(parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """Return the folder that `build` filled for `key`, building it at most once."""
    folder = cache_dir() / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    if folder.exists():
        return folder
    with locked(Path(f"{folder}.lock")):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder


def host(*argv: str | Path, cwd: Path | None = None) -> str:
    """Run a program on the host and return its output."""
    env = {**os.environ, "LC_ALL": "C", "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    except FileNotFoundError as error:
        raise HarnessError(f"{argv[0]} is missing; scripts/check installs it") from error
    if done.returncode:
        command = " ".join(map(str, argv))
        raise HarnessError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout
