# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the installed lvwc on image files, with an LVM configuration folder for each test."""

import subprocess

import installed
import pytest


class Lvwc:
    def __init__(self, system_dir):
        self.system_dir = system_dir
        self.program = installed.folder("sbindir") / "lvwc"
        self.env = installed.environment({"LVM_SYSTEM_DIR": str(system_dir)})

    def start(self, *args, on=None, env=None, **options):
        """`on` is an lvm_image.Vg, whose files become --devices. Other options are Popen's."""
        devices = ["--devices", on.devices] if on else []
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [str(word) for word in (self.program, *args, *devices)],
            env=self.env | (env or {}),
            text=True,
            errors="replace",
            **pipes | options,
        )

    def __call__(self, *args, check=0, timeout=30, **options):
        """Run to the end, and assert the exit code unless `check` is None."""
        with self.start(*args, **options) as process:
            try:
                output = process.communicate(timeout=timeout)
            finally:
                process.kill()
        result = subprocess.CompletedProcess(process.args, process.returncode, *output)
        assert check in (None, result.returncode), result
        return result


@pytest.fixture
def lvwc(tmp_path):
    """lvwc("lvs", on=vg).stdout. `lvwc.system_dir` is its empty LVM_SYSTEM_DIR."""
    (tmp_path / "etc-lvm").mkdir()
    return Lvwc(tmp_path / "etc-lvm")
