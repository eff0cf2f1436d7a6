# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Debian packages, short of installing them."""

import re

import pytest
from installed import make_variable

from harness import packages, system
from harness.cache import host
from harness.initrd import CHECKOUT


def test_changelog_has_the_version_of_the_source():
    changelog = (CHECKOUT / "debian/changelog").read_text()
    assert re.match(r"lvwc \((.*?)\)", changelog)[1] == make_variable("VERSION")


@pytest.mark.full
def test_lintian_has_nothing_to_say():
    (changes,) = packages.debian().glob("*.changes")
    assert host("lintian", "--display-info", "--fail-on", "error,warning,info", changes) == ""


@pytest.mark.full
@pytest.mark.parametrize(
    ("package", "pattern"), [("lvwc", "usr/sbin/lvwc"), ("liblvwc0", "usr/lib/*/liblvwc.so.0")]
)
def test_hardening(tmp_path, package, pattern):
    host("dpkg-deb", "-x", packages.deb(package), tmp_path)
    (binary,) = tmp_path.glob(pattern)
    facts = host("readelf", "-W", "-h", "-l", "-d", "--dyn-syms", binary)
    for mark in (r"Type: +DYN", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail", r"printf_chk@"):
        assert re.search(mark, facts), mark
    assert not re.search(r"RU?N?PATH|GNU_STACK.*RWE", facts)


@pytest.mark.full
def test_the_tarball_has_every_file_of_the_repository():
    (tarball,) = packages.from_source().glob("lvwc-*.tar.gz")
    packed = {name.partition("/")[2] for name in host("tar", "-tf", tarball).splitlines()}
    tracked = host("git", "ls-tree", "-r", "--name-only", packages.commit(), cwd=CHECKOUT).split()
    assert [name for name in set(tracked) - packed if not re.search(r"\.git|^\.ci/", name)] == []


@pytest.mark.full
def test_purging_leaves_boot_files_only_where_there_is_a_writecache():
    folder = system.system().folder
    assert (folder / "etc-purged").read_text().split() == [
        "etc/dracut.conf.d/writecache-modules.conf",
        "etc/initramfs-tools/hooks/writecache-modules",
    ]
    assert (folder / "etc-unused").read_text() == ""
