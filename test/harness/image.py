# SPDX-License-Identifier: LGPL-2.1-or-later
"""Root images and kernels, built from Debian's packages on first use."""

import lzma
import os
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .cache import HarnessError, cached, host

SUITES = {"12": "bookworm", "13": "trixie"}
BASE_PACKAGES = (
    "cryptsetup-bin curl dmeventd dmsetup e2fsprogs fdisk fio kmod libjson-c5 libndctl6 lvm2 "
    "mdadm mount ndctl procps prometheus-node-exporter python3 strace thin-provisioning-tools "
    "time udev xfsprogs"
).split()
KERNEL_PACKAGES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
BOOT_MODULES = ("crc32c_generic", "virtio_pci", "virtio_blk", "ext4")


@dataclass(frozen=True)
class Kernel:
    vmlinuz: Path
    modules_image: Path
    boot_modules: Path
    """What mounts the root image: uncompressed, and named in load order."""


def _announce(what: str) -> None:
    print(f"harness: building {what}, once", file=sys.stderr, flush=True)


def debian_sources(suite: str) -> list[str]:
    """The host's apt sources that carry Debian itself, turned to the release `suite`."""
    line = "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"
    match = ("Origin: Debian", "Identifier: Packages")
    sources = sorted(set(host("apt-get", "indextargets", "--format", line, *match).splitlines()))
    if not sources:
        raise HarnessError("apt knows no Debian source; run apt-get update")
    return [re.sub(r" [a-z]+(?=(-[a-z-]+)? \S+$)", f" {suite}", source) for source in sources]


def root_image(debian: str, extra_packages: Iterable[str] = ()) -> Path:
    """An ext4 image of that release of Debian, with the base packages and `extra_packages`."""
    if debian not in SUITES:
        raise HarnessError(f"no guest of Debian {debian}; choose from {', '.join(SUITES)}")
    suite = SUITES[debian]
    packages = ",".join(sorted({*BASE_PACKAGES, *extra_packages}))

    def build(folder: Path) -> None:
        _announce(f"a root image of Debian {debian} (a few minutes)")
        host(
            "mmdebstrap",
            "--variant=apt",
            f"--include={packages}",
            "--dpkgopt=force-unsafe-io",
            suite,
            folder / "root.tar",
            *debian_sources(suite),
        )
        script = (
            "mkdir tree && tar -xf root.tar -C tree && rm root.tar && "
            "mke2fs -q -t ext4 -E lazy_itable_init=0 -d tree root.img 8G && rm -rf tree"
        )
        host(*(["fakeroot"] if os.geteuid() else []), "sh", "-c", script, cwd=folder)

    return cached("root", f"{suite} {packages}", build) / "root.img"


def _copy_boot_modules(tree: Path, release: str, target: Path) -> None:
    listing = host("modprobe", "-d", tree, "-S", release, "--show-depends", "-a", *BOOT_MODULES)
    target.mkdir()
    for order, name in enumerate(dict.fromkeys(re.findall(r"^insmod (\S+)", listing, re.M))):
        data = Path(name).read_bytes()
        data = lzma.decompress(data) if name.endswith(".xz") else data
        (target / f"{order:02}-{Path(name).name.removesuffix('.xz')}").write_bytes(data)


def kernel(version: str) -> Kernel:
    """Debian's current kernel of the series `version`."""
    if version not in KERNEL_PACKAGES:
        raise HarnessError(f"no guest kernel {version}; choose from {', '.join(KERNEL_PACKAGES)}")

    def build(folder: Path) -> None:
        _announce(f"the guest's Linux {version}")
        depends = host("apt-cache", "depends", KERNEL_PACKAGES[version])
        release = re.findall(r"Depends: linux-image-(\S+)", depends)[0]
        host("apt-get", "download", f"linux-image-{release}", cwd=folder)
        package, tree = next(folder.glob("*.deb")), folder / "tree"
        host("dpkg-deb", "-x", package, tree)
        if not (tree / "lib").exists():
            (tree / "lib").symlink_to("usr/lib")
        modules = tree / "lib/modules" / release
        for unused in ("sound", "drivers/gpu", "drivers/media", "drivers/net/wireless"):
            shutil.rmtree(modules / "kernel" / unused)
        host("depmod", "-b", tree, release)
        _copy_boot_modules(tree, release, folder / "boot-modules")
        host("mke2fs", "-q", "-t", "ext4", "-d", modules, folder / "modules.img", "1G")
        (tree / f"boot/vmlinuz-{release}").rename(folder / "vmlinuz")
        shutil.rmtree(tree)
        package.unlink()

    folder = cached("kernel", version, build)
    return Kernel(folder / "vmlinuz", folder / "modules.img", folder / "boot-modules")
