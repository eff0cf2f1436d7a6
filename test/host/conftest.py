# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the installed lvwc on image files, with an LVM configuration folder for each test."""

import installed
import pytest


class Lvwc:
    def __init__(self, system_dir):
        self.system_dir = system_dir
        self.program = installed.folder("sbindir") / "lvwc"
        self.env = {"LVM_SYSTEM_DIR": str(system_dir)}

    def start(self, *args, on=None, env=None, **options):
        """`on` is an lvm_image.Vg, whose files become --devices. Other options are Popen's."""
        devices = ["--devices", on.devices] if on else []
        argv = [self.program, *args, *devices]
        return installed.start(argv, env=self.env | (env or {}), **options)

    def __call__(self, *args, check=True, timeout=30, **options):
        """Run to the end. `check` is as for installed.run()."""
        return installed.finish(self.start(*args, **options), check, timeout)


@pytest.fixture
def lvwc(tmp_path):
    """lvwc("lvs", on=vg).stdout. `lvwc.system_dir` is its empty LVM_SYSTEM_DIR."""
    (tmp_path / "etc-lvm").mkdir()
    return Lvwc(tmp_path / "etc-lvm")
