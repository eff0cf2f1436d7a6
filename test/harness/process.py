# SPDX-License-Identifier: LGPL-2.1-or-later
"""Commands in a guest, as the host sees them."""

import json
import shlex
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Outcome = tuple[int | None, bytes, bytes, float]
Check = bool | int
"""True expects exit code 0, a number expects that code, and False accepts any."""


class CommandError(AssertionError):
    """A command ended with another exit code than expected, or did not end."""


@dataclass(frozen=True, repr=False)
class Result:
    argv: list[str]
    returncode: int | None
    """Negative for a signal; None while the command runs."""
    stdout: str
    stderr: str
    seconds: float
    """By the guest's clock. For a job, up to the moment that its end was noticed."""

    @classmethod
    def of(cls, argv: list[str], outcome: Outcome) -> "Result":
        code, out, err, seconds = outcome
        return cls(argv, code, out.decode(errors="replace"), err.decode(errors="replace"), seconds)

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def json(self) -> Any:
        return json.loads(self.stdout)

    def expect(self, check: Check) -> "Result":
        if self.returncode is None:
            raise CommandError(f"timed out: {self}")
        wanted = 0 if check is True else check
        if check is not False and self.returncode != wanted:
            raise CommandError(f"expected exit code {wanted}: {self}")
        return self

    def __repr__(self) -> str:
        ending = "running" if self.returncode is None else f"exit {self.returncode}"
        return f"$ {shlex.join(self.argv)}  [{ending}, {self.seconds:.2f} s]\n{self.output}"


def wait_until(probe: Callable[[], T], what: str, timeout: float = 60, every: float = 0.1) -> T:
    """Poll until `probe` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(every)
    return value


class Job:
    """A command in the background, in a process group of its own."""

    def __init__(
        self, call: Callable[..., Any], log: Callable[[Result], None], argv: list[str], pid: int
    ) -> None:
        self._call, self._log, self.argv, self.pid = call, log, argv, pid

    def poll(self, timeout: float = 0) -> Result:
        """The output so far, after waiting up to `timeout` for the end."""
        return Result.of(self.argv, self._call("wait", self.pid, timeout, takes=timeout))

    @property
    def running(self) -> bool:
        return self.poll().returncode is None

    def wait(self, timeout: float = 120, check: Check = True) -> Result:
        result = self.poll(timeout)
        self._log(result)
        return result.expect(check)

    def wait_for_output(self, text: str, timeout: float = 60) -> None:
        def printed() -> bool:
            result = self.poll()
            if text not in result.output and result.returncode is not None:
                raise CommandError(f"ended without printing {text!r}: {result}")
            return text in result.output

        wait_until(printed, f"{text!r} from {shlex.join(self.argv)}", timeout)

    def signal(self, number: int = signal.SIGTERM) -> None:
        self._call("signal", self.pid, int(number))

    def type(self, text: str) -> None:
        """Type on the job's terminal."""
        self._call("type", self.pid, text.encode())
