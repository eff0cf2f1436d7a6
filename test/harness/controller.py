# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs Ansible on the host, against a guest. An emulated controller is too slow for a long role."""

import contextlib
import marshal
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from . import plays
from .guest import Guest
from .initrd import CHECKOUT
from .process import Result

# Without systemd running, its daemon-reload is then no error.
GUEST_ENVIRONMENT = {"SYSTEMD_OFFLINE": "1"}


def _serve(guest: Guest, channel: socket.socket) -> None:
    action, text, data = marshal.loads(channel.makefile("rb").read())
    if action == "put":
        guest.put(text.decode(), data)
        channel.sendall(marshal.dumps(None))
        return
    argv = ["sh", "-c", text.decode()]
    done = guest.run(argv, stdin=data, env=GUEST_ENVIRONMENT, check=False, timeout=600)
    channel.sendall(marshal.dumps((done.returncode, done.stdout.encode(), done.stderr.encode())))


def _lay_out(home: Path, roles: Mapping[str, Path], group: str) -> dict[str, str]:
    """Returns the environment for a controller that has our collection and `roles`."""
    (home / "ansible_collections/lvwc").mkdir(parents=True)
    (home / "ansible_collections/lvwc/storage").symlink_to(CHECKOUT / "ansible")
    for name, source in roles.items():
        (home / name).symlink_to(source.resolve())
    subprocess.run(["tar", "-C", home, "-xf", plays.community_modules()], check=True)
    (home / "inventory").write_text(
        f"[{group}]\nguest ansible_connection=guest ansible_become=no\n"
    )
    return {
        **os.environ,
        **plays.ENVIRONMENT,
        **dict.fromkeys(
            ("ANSIBLE_HOME", "ANSIBLE_COLLECTIONS_PATH", "ANSIBLE_ROLES_PATH"), str(home)
        ),
        "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("connection_plugins")),
        "ANSIBLE_INVENTORY": str(home / "inventory"),
        "LVWC_GUEST_SOCKET": str(home / "socket"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def run_playbook(guest: Guest, *arguments: str, roles: Mapping[str, Path], group: str) -> Result:
    """The guest is the only member of `group`."""
    argv, started = ["ansible-playbook", "-v", *arguments], time.monotonic()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        env, log = _lay_out(Path(folder), roles, group), Path(folder, "log")
        listener.bind(env["LVWC_GUEST_SOCKET"])
        listener.listen()
        listener.settimeout(0.1)
        with log.open("w") as output:
            process = subprocess.Popen(
                argv, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            while process.poll() is None:
                with contextlib.suppress(TimeoutError), listener.accept()[0] as channel:
                    _serve(guest, channel)
        finally:
            process.kill()
        return Result(argv, process.wait(), log.read_text(), "", time.monotonic() - started)
