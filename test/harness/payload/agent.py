# SPDX-License-Identifier: LGPL-2.1-or-later
"""Serves the host's requests inside a guest, one at a time, over a virtio serial port.

A message is a 32-bit length and a marshalled value. A request is (method, arguments); the reply is
(True, result) or (False, reason). Imports are few because each one is slow under emulation.
"""

import fcntl
import io
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import termios
import threading
import time

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/opt/harness",
    "HOME": "/root",
    "LANG": "C.UTF-8",
}
SIOCSIFFLAGS = 0x8914


def read_all(fd: int) -> bytes:
    return os.pread(fd, os.fstat(fd).st_size, 0)


class Job:
    """A process group. Its output goes to memory files, so it never waits for a reader."""

    def __init__(self, argv: list[str], env: dict[str, str], stdin: bytes, columns: int) -> None:
        self.stdout, self.stderr = os.memfd_create("stdout"), os.memfd_create("stderr")
        for fd in (self.stdout, self.stderr):
            fcntl.fcntl(fd, fcntl.F_SETFL, os.O_APPEND)
        self.terminal = -1
        self.pump = threading.Thread(target=self.copy_terminal, daemon=True)
        if columns:
            self.terminal, source = os.openpty()
            termios.tcsetwinsize(source, (24, columns))
            os.write(self.terminal, stdin)
            argv, env = ["setsid", "--ctty", *argv], {"TERM": "xterm", **env}
        else:
            source = os.memfd_create("stdin")
            os.pwrite(source, stdin, 0)
        try:
            self.process = subprocess.Popen(
                argv,
                env={**ENVIRONMENT, **env},
                cwd="/tmp",
                stdin=source,
                stdout=source if columns else self.stdout,
                stderr=source if columns else self.stderr,
                start_new_session=not columns,
            )
        finally:
            os.close(source)
        self.started = time.monotonic()
        self.seconds = 0.0
        self.pidfd = os.pidfd_open(self.process.pid)
        if columns:
            self.pump.start()

    def copy_terminal(self) -> None:
        try:
            while data := os.read(self.terminal, 65536):
                os.write(self.stdout, data)
        except OSError:
            return  # The other side was closed.

    def wait(self, timeout: float) -> int | None:
        if self.process.returncode is None:
            ended = select.select([self.pidfd], [], [], timeout)[0]
            self.seconds = time.monotonic() - self.started
            if ended:
                self.process.wait()
                if self.pump.is_alive():
                    self.pump.join(2)
        return self.process.returncode

    def signal(self, number: int) -> None:
        try:
            os.killpg(self.process.pid, number)
        except ProcessLookupError:
            return

    def close(self) -> None:
        for fd in (self.stdout, self.stderr, self.pidfd, self.terminal):
            if fd >= 0:
                os.close(fd)


Outcome = tuple[int | None, bytes, bytes, float]


class Agent:
    def __init__(self) -> None:
        self.jobs: dict[int, Job] = {}

    def start(self, argv: list[str], env: dict[str, str], stdin: bytes, columns: int) -> int:
        job = Job(argv, env, stdin, columns)
        self.jobs[job.process.pid] = job
        return job.process.pid

    def wait(self, pid: int, timeout: float) -> Outcome:
        job = self.jobs[pid]
        return job.wait(timeout), read_all(job.stdout), read_all(job.stderr), job.seconds

    def run(
        self, argv: list[str], env: dict[str, str], stdin: bytes, columns: int, timeout: float
    ) -> Outcome:
        pid = self.start(argv, env, stdin, columns)
        outcome = self.wait(pid, timeout)
        if outcome[0] is None:
            self.signal(pid, signal.SIGKILL)
        else:
            self.jobs.pop(pid).close()
        return outcome

    def signal(self, pid: int, number: int) -> None:
        self.jobs[pid].signal(number)

    def type(self, pid: int, data: bytes) -> None:
        os.write(self.jobs[pid].terminal, data)

    def kill_jobs(self) -> None:
        for job in self.jobs.values():
            job.signal(signal.SIGKILL)

    def reap_jobs(self, timeout: float) -> bool:
        for pid, job in list(self.jobs.items()):
            if job.wait(timeout) is not None:
                self.jobs.pop(pid).close()
        return not self.jobs

    def put(self, path: str, data: bytes, mode: int) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)

    def get(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def listdir(self, path: str) -> list[str]:
        return sorted(os.listdir(path))


def open_port() -> io.FileIO:
    while True:
        for name in os.listdir("/dev"):
            if name.startswith("vport"):
                return io.FileIO(f"/dev/{name}", "r+")
        time.sleep(0.05)


def send(port: io.FileIO, reply: tuple[bool, object]) -> None:
    body = marshal.dumps(reply, 4)  # type: ignore[arg-type]
    rest = memoryview(struct.pack("<I", len(body)) + body)
    while rest:
        rest = rest[port.write(rest) :]


def main() -> None:
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", 1))
    agent, port = Agent(), open_port()
    requests = io.BufferedReader(port)
    send(port, (True, "ready"))
    while header := requests.read(4):
        method, arguments = marshal.loads(requests.read(struct.unpack("<I", header)[0]))
        try:
            reply = (True, getattr(agent, method)(*arguments))
        except (OSError, KeyError, ValueError) as error:
            reply = (False, f"{type(error).__name__}: {error}")
        send(port, reply)


if __name__ == "__main__":
    main()
