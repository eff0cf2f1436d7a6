# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the lvwc of ./build, or of $LVWC_BUILD_DIR, away from this machine's LVM configuration."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("LVWC_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()


class Lvwc:
    def __init__(self, system_dir):
        self.system_dir = system_dir
        self.program = BUILD / ".libs" / "lvwc"
        self.env = {name: value for name, value in os.environ.items() if "LVM_" not in name}
        self.env |= {"LVM_SYSTEM_DIR": str(system_dir), "LD_LIBRARY_PATH": str(BUILD / ".libs")}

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
