# SPDX-License-Identifier: LGPL-2.1-or-later
"""Ansible's connection to a guest, through the socket that controller.py serves."""

import marshal
import os
import socket
from pathlib import Path
from typing import Any

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: guest
short_description: Run tasks in a guest of the test harness
description: The harness passes each request on to the guest's agent.
"""


def ask(*request: str | bytes) -> Any:
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(os.environ["LVWC_GUEST_SOCKET"])
        channel.sendall(marshal.dumps(request))
        channel.shutdown(socket.SHUT_WR)
        return marshal.loads(channel.makefile("rb").read())


class Connection(ConnectionBase):  # type: ignore[misc]
    transport = "guest"
    has_pipelining = True

    def _connect(self) -> "Connection":
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        return ask("run", cmd.encode(), bytes(in_data or b""))

    def put_file(self, in_path: str, out_path: str) -> None:
        ask("put", out_path.encode(), Path(in_path).read_bytes())

    def fetch_file(self, in_path: str, out_path: str) -> None:
        raise NotImplementedError("no test fetches a file")

    def close(self) -> None:
        """Each request has its own socket."""
