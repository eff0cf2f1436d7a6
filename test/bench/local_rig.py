# SPDX-License-Identifier: LGPL-2.1-or-later
"""This machine as a rig: with image files alone, or with devices that the user gave up."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import Job, Result
from harness.process import Check, Outcome

from .rig import Argv, Rig, words


class _Process:
    """A process group that answers a Job's requests, as the agent does in a guest."""

    def __init__(self, argv: list[str], env: Mapping[str, str], folder: str) -> None:
        self._output = [tempfile.TemporaryFile("a+b") for _ in range(2)]  # noqa: SIM115
        self._started = time.monotonic()
        self.child = subprocess.Popen(
            argv,
            env={**os.environ, "LC_ALL": "C", **env},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=self._output[0],
            stderr=self._output[1],
            start_new_session=True,
        )

    def serve(self, method: str, _pid: int, value: float, takes: float = 0) -> Outcome:
        if method == "wait":
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.wait(takes)
        elif self.child.poll() is None:
            os.killpg(self.child.pid, int(value))
        out, err = (os.pread(file.fileno(), file.seek(0, 2), 0) for file in self._output)
        return self.child.returncode, out, err, time.monotonic() - self._started


class LocalRig(Rig):
    setting = "Image files"

    def __init__(self, scratch: str, env: Mapping[str, str]) -> None:
        super().__init__()
        self.scratch = scratch
        self.env |= {**env, "LVM_SYSTEM_DIR": f"{scratch}/lvm"}
        Path(scratch, "lvm").mkdir(exist_ok=True)
        self._jobs: list[Job] = []

    def start(self, argv: Argv) -> Job:
        process = _Process(words(argv), self.env, self.scratch)
        self._jobs.append(Job(process.serve, lambda _: None, words(argv), process.child.pid))
        return self._jobs[-1]

    def run(self, argv: Argv, *, check: Check = True, timeout: float = 3600) -> Result:
        job = self.start(argv)
        result = job.wait(timeout, check)
        self._jobs.remove(job)
        return result

    def put(self, path: str, text: str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)

    def read(self, path: str) -> str:
        return Path(path).read_text()

    def end_jobs(self) -> None:
        while self._jobs:
            job = self._jobs.pop()
            # A server takes its children along when it is asked, and not when it is killed.
            job.signal(signal.SIGINT)
            job.poll(20)
            job.signal(signal.SIGKILL)
            job.wait(3600, check=False)

    def clear(self) -> None:
        self.end_jobs()


class HardwareRig(LocalRig):
    """Erases its devices. They must have passed devices.vet()."""

    def __init__(
        self, scratch: str, env: Mapping[str, str], devices: Sequence[str], cache_bytes: int
    ) -> None:
        super().__init__(scratch, env)
        self.disk, *self.pmem = devices
        self.cache_bytes = cache_bytes
        self.setting = ", ".join(Path(device).name for device in devices)
        self.confine_lvm()

    def clear(self) -> None:
        Rig.clear(self)
