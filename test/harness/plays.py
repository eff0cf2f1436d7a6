# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes playbooks, runs Ansible in a guest, and reads what it prints."""

import json
import re
from collections.abc import Mapping
from typing import Any

from .guest import Guest
from .process import Check, Result

ENVIRONMENT = {
    "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_PIPELINING": "1",
    "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
    "LC_ALL": "C.UTF-8",
}
COMMAND = ("ansible-playbook", "-v", "--connection=local")
GUEST_COLLECTIONS = "/usr/local/share/ansible/collections:/usr/share/ansible/collections"
RESULT_LINE = re.compile(r"^(?:ok|changed|fatal|failed): \[.*? => (\{.*\})$", re.M)


def task(name: str, module: str = "writecache", **arguments: object) -> dict[str, object]:
    return {"name": name, f"lvwc.storage.{module}": arguments}


def playbook(**keywords: object) -> str:
    """One play for localhost. JSON is YAML."""
    return json.dumps([{"hosts": "localhost", "gather_facts": False, **keywords}])


def results(run: Result) -> dict[str, list[Any]]:
    """What each task returned, by its name: one result for each item of a loop."""
    _, *parts = re.split(r"^TASK \[(?:.* : )?(.*)\] \*+$", run.stdout, flags=re.M)
    return {
        name: [json.loads(text) for text in RESULT_LINE.findall(section)]
        for name, section in zip(parts[::2], parts[1::2], strict=True)
    }


def changes(run: Result) -> int:
    """The number of changed tasks, from the recap."""
    return int(re.findall(r" changed=(\d+) +unreachable", run.stdout)[-1])


def run_playbook(
    guest: Guest,
    name: str,
    *options: str,
    variables: Mapping[str, object] | None = None,
    group: str = "local",
    check: Check = True,
    prefix: tuple[str, ...] = (),
) -> Result:
    """Run a playbook on the guest itself, which is the only member of `group`."""
    guest.put("/tmp/inventory", f"[{group}]\nlocalhost\n")
    extra = ("-i", "/tmp/inventory", "-e", json.dumps(variables or {}))
    env = {**ENVIRONMENT, "ANSIBLE_COLLECTIONS_PATH": GUEST_COLLECTIONS}
    return guest.run([*prefix, *COMMAND, *extra, *options, name], env=env, check=check, timeout=900)


def play(guest: Guest, *options: str, check: Check = True, **keywords: object) -> Result:
    guest.put("/tmp/play.yml", playbook(**keywords))
    return run_playbook(guest, "/tmp/play.yml", *options, check=check)


def call_module(guest: Guest, module: str, *, check_mode: bool = False, **arguments: object) -> Any:
    """Run a module as a managed host does, without the seconds that a controller takes to start."""
    request = {"ANSIBLE_MODULE_ARGS": {**arguments, "_ansible_check_mode": check_mode}}
    argv = ["python3", "-m", f"ansible_collections.lvwc.storage.plugins.modules.{module}"]
    env = {"PYTHONPATH": GUEST_COLLECTIONS}
    return guest.run(argv, stdin=json.dumps(request), env=env, check=False).json()
