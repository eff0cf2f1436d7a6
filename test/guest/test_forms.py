# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every writecache form of lvconvert, lvcreate and lvchange gives what it gives in stock LVM."""

import re

import pytest

from harness import DATA, PLAIN, PMEM, Writer, dm, volumes

DISK, SECOND, SPARE = PLAIN[:3]
FAST, OTHER_FAST = PMEM
FIELDS = (
    "lv_name,lv_attr,lv_size,pool_lv,origin,segtype,stripe_size,lv_tags,seg_pe_ranges,"
    "lv_read_ahead,lv_profile,lv_skip_activation,cache_settings,writecache_block_size"
)
SECTION = "allocation { cache_settings { writecache { high_watermark=%d low_watermark=7 } } }"
CONVERT = "lvconvert -y --type writecache"
CREATE = "lvcreate -y --type writecache"
full = pytest.mark.full


def build(guest, name, script):
    guest.template(name, lambda: guest.run(script + "\nvgchange -q -an vg"))


@pytest.fixture
def parts(guest):
    """vg/old holds a filesystem, vg/fast is on the first NVDIMM, and the second is free."""
    script = f"""
        vgcreate -q vg {DISK} {SECOND} {FAST} {OTHER_FAST}
        pvchange -q --addtag pmem {FAST} {OTHER_FAST}
        lvcreate -q -an -Zn -n fast -L 32M vg {FAST}
        lvcreate -q -Zn -n old -L 64M vg {DISK}
        mkfs.ext4 -q -b 4096 /dev/vg/old
    """
    build(guest, "parts", script)
    guest.put("/etc/lvm/profile/logs.profile", SECTION % 17)
    return guest


def appearance(guest):
    guest.run(["udevadm", "settle"])  # It opens a volume that a writer has just closed.
    rows = volumes.lvs(guest, FIELDS)
    # Stock also puts --metadataprofile on the hidden layers, where it has no bearing on the cache.
    rows = [row | {"lv_profile": ""} if row["lv_name"].startswith("[") else row for row in rows]
    return rows, dm.tables(guest)


def expected_of_stock(guest, prepare, command):
    """What stock makes of the command. The devices are then put back as they were."""
    before = guest.snapshot()
    guest.run(f"{prepare}\n{command}")
    seen = appearance(guest)
    guest.take_down()
    guest.restore(before)
    return seen


def outlives_stock_and_detaches(guest, volume, writer):
    guest.lvwc("lvchange", "--cachesettings", "autocommit_time=500", volume)
    writer.wait_for(10)
    writer.stop()
    guest.run(f"lvchange -an {volume}; lvchange -ay {volume}")
    assert dm.cache_table(guest, volume).options["autocommit_time"] == 500
    writer.start()
    guest.lvwc("lvconvert", "--uncache", volume)
    writer.wait_for(10)
    writer.verify()
    assert not [name for name in volumes.layout(guest) if name.startswith("[")]
    dm.assert_settled(guest, volume)
    volumes.assert_consistent(guest)


ATTACHES = [
    pytest.param(
        "--cachevol vg/fast --cachesettings 'high_watermark=60 max_age=9000'"
        " --cachesettings 'high_watermark=70 low_watermark=20' /dev/vg/old",
        id="settings twice",
    ),
    pytest.param("--cachedevice @pmem --cachesize 16 vg/old", id="tag"),
    pytest.param(f"--cachedevice {OTHER_FAST} vg/old", id="whole device", marks=full),
    pytest.param(f"--cachedevice {FAST} --cachesize 18m vg/old", id="odd size", marks=full),
    pytest.param(
        f"--cachedevice {FAST} --cachedevice {OTHER_FAST} --cachesize 300m vg/old",
        id="two devices",
        marks=full,
    ),
    pytest.param(f"--cachevol fast --config '{SECTION % 27}' vg/old", id="lvm.conf", marks=full),
    pytest.param(
        f"/dev/mapper/vg-old --cachev=fast -qv --nohints --alloc normal --driverloaded y"
        f" --devices {DISK},{SECOND} --devices {FAST},{OTHER_FAST} --commandprofile megabytes",
        id="common options",
        marks=full,
    ),
]


@pytest.mark.parametrize("form", ATTACHES)
def test_attach(parts, form):
    parts.put("/etc/lvm/profile/megabytes.profile", 'global { units = "m" }')
    # Stock takes 4096 for this filesystem even while it is open, where we have to be told.
    form += "" if "--config" in form else " --cachesettings block_size=4096"
    expected = expected_of_stock(parts, "lvchange -ay vg/old", f"{CONVERT} {form}")

    parts.stock("lvchange", "-ay", "vg/old")
    writer = Writer(parts, "/dev/vg/old", offset=32 << 20)
    if "block_size" in form:
        writer.start()
    parts.run(f"lvwc {CONVERT} {form}")
    writer.stop()
    assert appearance(parts) == expected
    outlives_stock_and_detaches(parts, "vg/old", writer.start())


CREATES = [
    pytest.param(f"-n data -L 64M -i 2 -I 128k --cachevol fast vg {DISK} {SECOND}", id="striped"),
    pytest.param(
        f"-n vg/data -l 16 --cachedevice {FAST} --cachesize 16m --metadataprofile logs vg {SECOND}",
        id="device and profile",
        marks=full,
    ),
    pytest.param(f"-l 10%PVS --cachevol vg/fast /dev/vg {SECOND}", id="unnamed", marks=full),
    pytest.param(
        f"--name data --size 64 --cachevol fast --addtag a --addtag b -r 512 -Zn -Wn -Cy"
        f" --cachesettings max_age=5000 vg {DISK}:100-200",
        id="ordinary options",
        marks=full,
    ),
]


@pytest.mark.parametrize("form", CREATES)
def test_create(parts, form):
    expected = expected_of_stock(parts, "", f"{CREATE} {form}")
    parts.run(f"lvwc {CREATE} {form}")
    assert appearance(parts) == expected
    volume = "vg/data" if "data" in form else "vg/lvol0"
    outlives_stock_and_detaches(parts, volume, Writer(parts, f"/dev/{volume}").start())


@full
@pytest.mark.parametrize("options", ["-an -Zn", "-ky -K"])
def test_create_honours_activation_options(parts, options):
    form = f"{CREATE} -n data -L 64M {options} --cachevol fast vg {DISK}"
    expected = expected_of_stock(parts, "", form)
    parts.run(f"lvwc {form}")
    assert appearance(parts) == expected


@full
@pytest.mark.parametrize("form", ["--uncache", "--splitcache --cachesettings cleaner=0"])
def test_detach(parts, form):
    attach = f"lvchange -ay vg/old; {CONVERT} --cachedevice {FAST} --cachesize 16m vg/old"
    expected = expected_of_stock(parts, attach, f"lvconvert {form} vg/old")
    parts.run(attach)
    writer = Writer(parts, "/dev/vg/old", offset=32 << 20).start()
    parts.run(f"lvwc lvconvert {form} vg/old")
    writer.verify()
    assert appearance(parts) == expected


def test_a_blank_device_joins_on_yes_and_one_with_a_signature_never(parts):
    attach = ["lvconvert", "--type", "writecache", "--cachedevice", SPARE, "--cachesize", "16m"]
    assert "-y" in volumes.refused(parts, *attach, "vg/old")

    parts.run(["mkswap", SPARE])
    assert "swap" in volumes.refused(parts, *attach, "-y", "vg/old")

    parts.run(f"dd if=/dev/zero of={SPARE} bs=64k count=1 oflag=direct")
    parts.lvwc(*attach, "-y", "vg/old")
    ranges = {row["lv_name"]: row["devices"] for row in volumes.lvs(parts, "lv_name,devices")}
    assert ranges["[old_cache_cvol]"] == f"{SPARE}(0)"
    volumes.assert_consistent(parts)


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(f"{CREATE} -n data -L 64M --cachedevice {FAST} --cachesize 1g vg {DISK}"),
        pytest.param(f"{CONVERT} --cachedevice {SPARE} --cachesettings nofua=1 vg/old"),
        pytest.param(f"{CREATE} -n data -L 9g --cachedevice {OTHER_FAST} vg {DISK}", marks=full),
        pytest.param(
            f"{CREATE} -n data -L 64M --cachevol fast --cachesettings pause_writeback=1 vg {DISK}",
            marks=full,
        ),
    ],
    ids=["cache too large", "wrong mode on a new PV", "volume too large", "wrong mode"],
)
def test_a_failure_halfway_leaves_nothing(parts, form):
    def state():
        return volumes.layout(parts), parts.stock("pvs", "-o", "pv_name,vg_name,pv_free").stdout

    before = state()
    result = parts.run(f"lvwc {form}", check=False)
    assert result.returncode in (3, 5)
    assert state() == before
    dm.assert_none_mapped(parts)


@pytest.fixture
def several(guest):
    """vg/a, vg/b and vg/c are cached; they and the uncached vg/plain are inactive."""
    script = f"vgcreate -q vg {DISK} {FAST}\n"
    script += f"lvcreate -q -an -Zn -n plain -L 8M --addtag db vg {DISK}\n"
    for name, tag in (("a", "db"), ("b", "db"), ("c", "web")):
        script += f"{CREATE} -n {name} -L 8M --addtag {tag} --cachedevice {FAST}"
        script += f" --cachesize 8m vg {DISK}\n"
    build(guest, "several", script)
    return guest


def test_tuning_several(several):
    several.stock("lvchange", "-ay", "vg/a", "vg/b")
    writer = Writer(several, "/dev/vg/a").start()
    targets = [
        (["vg/a", "/dev/mapper/vg-c", "/dev/vg/a"], "ac"),
        (["@db"], "ab"),
        (["vg"], "abc"),
        (["--select", "lv_tags=web"], "c"),
        (["-S", "writecache_max_age=1003", "vg"], "c"),
    ]
    for age, (arguments, tuned) in enumerate(targets, start=1000):
        command = ["lvchange", "--json", "--cachesettings", f"max_age={age}", *arguments]
        plans = several.lvwc(*command).json()["plans"]
        assert [plan["volume"] for plan in plans] == [f"vg/{name}" for name in tuned]
    stored = {row["lv_name"]: row["cache_settings"] for row in volumes.lvs(several, FIELDS)}
    assert [stored[name] for name in "abc"] == ["max_age=1002", "max_age=1002", "max_age=1004"]
    assert dm.cache_table(several, "vg/b").options == {"max_age": 1002}
    writer.verify()


@pytest.mark.parametrize("target", ["vg", pytest.param("@db", marks=full)])
def test_activating_cached_and_uncached_together(several, target):
    expected = expected_of_stock(several, "", f"lvchange -ay {target}")
    several.lvwc("lvchange", "-ay", target)
    assert appearance(several) == expected
    several.lvwc("lvchange", "--refresh", target)
    assert dm.tables(several) == expected[1]
    several.lvwc("lvchange", "-an", target)
    dm.assert_none_mapped(several)


@full
def test_one_failure_does_not_stop_the_rest(several):
    several.stock("lvchange", "-ay", "vg")
    Writer(several, "/dev/vg/b").start()
    assert "vg/b" in several.lvwc("lvchange", "-an", "vg", check=5).stderr
    dm.assert_settled(several, "vg/b", "vg/b_wcorig", "vg/b_cache_cvol")


@full
def test_a_thin_pool_goes_by_its_own_name(parts):
    parts.run(f"lvcreate -q -T -L 64M -V 32M -n thin vg/pool {DISK}")
    parts.run(f"lvwc {CONVERT} --cachevol fast vg/pool")
    plans = parts.lvwc("lvchange", "--json", "--preset", "redo-log", "vg").json()["plans"]
    assert [plan["volume"] for plan in plans] == ["vg/pool"]
    assert parts.lvwc("--complete", "flush", "").stdout == "vg/pool\n"
    parts.lvwc("lvchange", "-an", "vg")
    dm.assert_none_mapped(parts)


@full
def test_activating_a_group_with_snapshots_and_raid(parts):
    parts.run(f"lvchange -ay vg/old; {CONVERT} --cachevol fast vg/old")
    parts.run(f"lvcreate -q -s -n snap -L 8M vg/old {DISK}")
    parts.run(f"lvcreate -q --type raid1 --nosync -n mirror -L 8M vg {DISK} {SECOND}")
    tables = dm.tables(parts)
    parts.lvwc("lvchange", "-an", "vg")
    dm.assert_none_mapped(parts)
    parts.lvwc("lvchange", "-ay", "-S", "lv_name=old || lv_name=mirror")
    assert dm.tables(parts).keys() == tables.keys()


@pytest.mark.parametrize("on_terminal", [True, False], ids=["bar", "lines"])
def test_progress(cached, on_terminal):
    Writer(cached, DATA, 500, stride=2).fill()
    detach = ["lvconvert", "--splitcache", "vg/data"]
    result = cached.lvwc(*detach, pty=on_terminal, columns=72, env={"TERM": "xterm"})
    if on_terminal:
        frames = re.findall(r"\r([^\r\x1b]+)\x1b\[K", result.stdout)
        assert any(re.search(r"\[#+\.+\] .* left, .*/s, about", frame) for frame in frames)
        assert max(map(len, frames)) < 72
    else:
        assert re.search(r"vg/data: .* left", result.stderr)
        assert "\r" not in result.output
        assert " left" not in result.stdout
