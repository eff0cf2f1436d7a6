# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sets a Debian 13 guest up for linux-system-roles.storage."""

import shutil
import sys
from pathlib import Path

from .cache import cached, host
from .guest import Guest

BLIVET = "blivet==3.14.2"
PACKAGES = [
    *"lsof systemd".split(),
    *(
        f"libblockdev-{name}3"
        for name in "crypto dm fs loop lvm mdraid mpath nvme part swap".split()
    ),
    *(
        f"python3-{name}"
        for name in "blockdev bytesize dasbus gi packaging parted pyudev selinux".split()
    ),
]
VARIABLES = {
    # The guest has no network, and systemd is not running in it.
    "_blivet_custom_repo": {},
    "storage_skip_checks": ["blivet_available", "packages_installed", "cryptsetup_services"],
}


def install_blivet(guest: Guest) -> None:
    """Debian has no blivet, which comes from PyPI."""

    def build(folder: Path) -> None:
        host(sys.executable, "-m", "venv", folder / "venv")
        host(folder / "venv/bin/pip", "install", "--no-deps", "--target", folder / "lib", BLIVET)
        shutil.rmtree(folder / "venv")

    packages = "/usr/lib/python3/dist-packages"
    guest.put(f"{packages}/blivet", cached("blivet", BLIVET, build) / "lib/blivet")
