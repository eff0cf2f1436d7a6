# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes playbooks, runs Ansible in a guest, and reads what it prints."""

import itertools
import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .cache import cached, host
from .guest import Guest
from .image import SUITES
from .process import Check, Result

ENVIRONMENT = {
    "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
    "ANSIBLE_MODULE_COMPRESSION": "ZIP_STORED",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_PIPELINING": "1",
    "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
    "LC_ALL": "C.UTF-8",
}
COMMAND = ("ansible-playbook", "-v", "--connection=local")
GUEST_COLLECTIONS = "/usr/local/share/ansible/collections:/usr/share/ansible/collections"
COMMUNITY = "/tmp/community"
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


def changes(run: Result) -> list[int]:
    """The number of changed tasks in each playbook. Its recap counts the earlier ones too."""
    totals = [int(count) for count in re.findall(r" changed=(\d+) +unreachable", run.stdout)]
    return [total - earlier for earlier, total in itertools.pairwise([0, *totals])]


def run_playbook(
    guest: Guest,
    *arguments: str,
    variables: Mapping[str, object] | None = None,
    group: str = "local",
    check: Check = True,
    prefix: tuple[str, ...] = (),
) -> Result:
    """Run playbooks on the guest itself, which is the only member of `group`."""
    guest.put("/tmp/inventory", f"[{group}]\nlocalhost\n")
    extra = ("-i", "/tmp/inventory", "-e", json.dumps(variables or {}))
    env = {**ENVIRONMENT, "ANSIBLE_COLLECTIONS_PATH": f"{GUEST_COLLECTIONS}:{COMMUNITY}"}
    return guest.run([*prefix, *COMMAND, *extra, *arguments], env=env, check=check, timeout=900)


def play(guest: Guest, *options: str, check: Check = True, **keywords: object) -> Result:
    guest.put("/tmp/play.yml", playbook(**keywords))
    return run_playbook(guest, "/tmp/play.yml", *options, check=check)


def call_module(guest: Guest, module: str, *, check_mode: bool = False, **arguments: object) -> Any:
    """Run a module as a managed host does, without the seconds that a controller takes to start."""
    request = {"ANSIBLE_MODULE_ARGS": arguments | {"_ansible_check_mode": check_mode}}
    argv = ["python3", "-m", f"ansible_collections.lvwc.storage.plugins.modules.{module}"]
    env = {"PYTHONPATH": GUEST_COLLECTIONS}
    return guest.run(argv, stdin=json.dumps(request), env=env, check=False).json()


def community_modules() -> Path:
    """What the examples need of Debian's package ansible, which is too large to install."""
    members = [
        "ansible/posix",
        "community/general/MANIFEST.json",
        *(f"community/general/plugins/modules/{name}.py" for name in ("filesystem", "lvg", "lvol")),
        "community/general/plugins/module_utils/version.py",
    ]

    def build(folder: Path) -> None:
        host("apt-get", "download", "ansible", cwd=folder)
        (package,) = folder.glob("*.deb")
        host("dpkg-deb", "-x", package, folder / "tree")
        packages = folder / "tree/usr/lib/python3/dist-packages"
        paths = [f"ansible_collections/{member}" for member in members]
        host("tar", "-cf", folder / "modules.tar", *paths, cwd=packages)
        shutil.rmtree(folder / "tree")
        package.unlink()

    return cached("ansible", f"{SUITES['12']} {members}", build) / "modules.tar"


def add_community_modules(guest: Guest) -> None:
    guest.put(f"{COMMUNITY}/modules.tar", community_modules())
    guest.run(["tar", "-C", COMMUNITY, "-xf", f"{COMMUNITY}/modules.tar"])
