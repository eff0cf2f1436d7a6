# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs programs for the modules, and reads what lvwc prints."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from ansible.module_utils.basic import AnsibleModule

MESSAGE = "lvwc: "
WARNING = "lvwc: warning: "
HOW_TO_INSTALL = {
    "lvwc": "Install the package lvwc (apt install lvwc, or writecache_install: true in the role "
    "lvwc.storage.writecache), or run make install in its source",
    "lsblk": "Install the package util-linux",
    "lvm": "Install the package lvm2",
    "ndctl": "Install the package ndctl",
    "wipefs": "Install the package util-linux",
}


@dataclass(frozen=True)
class Outcome:
    argv: list[str]
    code: int
    stdout: str
    stderr: str

    @property
    def document(self) -> dict[str, Any]:
        """The JSON that was printed; empty if there was none."""
        try:
            document = json.loads(self.stdout)
        except ValueError:
            return {}
        return document if isinstance(document, dict) else {}

    @property
    def warnings(self) -> list[str]:
        lines = self.stderr.splitlines()
        return [line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)]

    @property
    def error(self) -> str:
        """lvwc's last message, which follows its notices and progress."""
        lines = [line for line in self.stderr.splitlines() if not line.startswith(WARNING)]
        last = max((i for i, line in enumerate(lines) if line.startswith(MESSAGE)), default=0)
        text = "\n".join(lines[last:]).removeprefix(MESSAGE).strip()
        return text or f"{self.argv[0]} ended with code {self.code} and no message"


def run(module: AnsibleModule, program: str, *arguments: str) -> Outcome:
    path = module.get_bin_path(program)
    if not path:
        module.fail_json(
            msg=f"{program} is not on this host, in PATH or the sbin folders. "
            f"{HOW_TO_INSTALL[program]}."
        )
    # run_command hands on our stdin, which over ssh is a terminal that nobody answers.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    argv = [path, *arguments]
    return Outcome(argv, *module.run_command(argv, expand_user_and_vars=False))


def fail(module: AnsibleModule, outcome: Outcome, message: str, **facts: object) -> None:
    module.fail_json(
        msg=message,
        cmd=outcome.argv,
        rc=outcome.code,
        stderr=outcome.stderr,
        **facts,
    )


def need_document(module: AnsibleModule, outcome: Outcome) -> dict[str, Any]:
    """The JSON of a run that succeeded. Passes its warnings on, and fails the task otherwise."""
    for warning in outcome.warnings:
        module.warn(warning)
    document = outcome.document
    if outcome.code != 0:
        changed = bool(document.get("changed") and not document.get("test"))
        fail(module, outcome, outcome.error, changed=changed, steps=document.get("steps", []))
    if not document:
        fail(module, outcome, f"{outcome.argv[0]} printed no JSON, but: {outcome.stdout[:2000]}")
    return document


def report(module: AnsibleModule, command: str) -> dict[str, Any]:
    return need_document(module, run(module, "lvwc", command, "--json"))
