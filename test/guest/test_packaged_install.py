# SPDX-License-Identifier: LGPL-2.1-or-later
"""The main job, in a guest that has only what a package, the tarball or a clone installs."""

import pytest

from harness import ATTACH, DATA, DETACH, Writer, dm, make_vg, packages, volumes

pytestmark = [
    pytest.mark.full,
    pytest.mark.own_system,
    pytest.mark.machine(install=False, packages=["ansible-core"]),
    pytest.mark.time_limit(600),
]


# Session fixtures come first, so that no guest waits for a build.
@pytest.fixture(scope="session")
def debs():
    return sorted(deb for deb in packages.debian().glob("*.deb") if "-dbgsym_" not in deb.name)


@pytest.fixture(scope="session")
def from_source():
    return packages.from_source()


def main_job(guest):
    """Ends with a dirty cache, and returns the writer that filled it."""
    make_vg(guest)
    writer = Writer(guest, DATA).start()
    guest.lvwc(*ATTACH)
    guest.lvwc("lvchange", "--preset", "redo-log", "vg/data")
    assert {"data", "pmem", "10", "5"} <= set(guest.lvwc("lvs").stdout.splitlines()[1].split())
    writer.wait_for(50)
    guest.lvwc(*DETACH)
    volumes.assert_detached(guest)
    guest.lvwc(*ATTACH)
    writer.wait_for(50)
    writer.verify()
    assert dm.cache_status(guest, "vg/data").used
    return writer


def test_debian_packages(debs, guest):
    guest.run("command -v lvwc", check=1)
    for deb in debs:
        guest.put(f"/tmp/{deb.name}", deb)
    guest.run("dpkg -i /tmp/*.deb")
    writer = main_job(guest)
    assert "pmem" in guest.run(["/usr/libexec/lvwc/bin/lvs", "-o", "+writecache_mode"]).stdout
    assert "cachevol" in guest.run(["ansible-doc", "lvwc.storage.writecache"]).stdout

    guest.run(["dpkg", "--purge", *(deb.name.split("_")[0] for deb in debs)])
    assert guest.run("find /etc /usr /var -xdev -name '*lvwc*'").stdout == ""
    guest.run(["sync"])
    guest.power_cut()
    guest.boot()
    guest.stock("vgchange", "-ay", "vg")
    volumes.assert_cached(guest)
    writer.verify()


@pytest.mark.parametrize("source", ["tarball", "clone"])
def test_built_from_source(from_source, guest, source):
    guest.run("command -v lvwc", check=1)
    guest.put("/tmp/files.tar", from_source / f"{source}.tar")
    guest.run("tar -xof /tmp/files.tar -C /; ldconfig")
    try:
        main_job(guest)
    finally:
        guest.run("cd /; tar -tf /tmp/files.tar | xargs rm; find /usr/local -type d -empty -delete")
