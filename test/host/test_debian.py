# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Debian packages, short of installing them."""

import re

import pytest

from harness import packages, system
from harness.cache import host
from harness.initrd import CHECKOUT


def test_changelog_has_the_version_of_the_source():
    changelog = (CHECKOUT / "debian/changelog").read_text()
    version = re.match(r"lvwc \((.*?)\)", changelog)[1]
    assert f"AC_INIT([lvwc], [{version}]" in (CHECKOUT / "configure.ac").read_text()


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
def test_a_program_builds_with_the_development_package(tmp_path):
    for package in ("liblvwc0", "liblvwc-dev"):
        host("dpkg-deb", "-x", packages.deb(package), tmp_path)
    (pc,) = tmp_path.glob("usr/lib/*/pkgconfig/liblvwc.pc")
    source = "#include <lvwc.h>\nint main(void) { struct lvwc_ctx *c; return lvwc_ctx_new(&c); }\n"
    (tmp_path / "user.c").write_text(source)
    flags = host("pkg-config", f"--define-variable=prefix={tmp_path}/usr", "--cflags", "--libs", pc)
    host("cc", "-Wall", "-Werror", "user.c", *flags.split(), cwd=tmp_path)
    host("env", f"LD_LIBRARY_PATH={pc.parents[1]}", tmp_path / "a.out")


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
