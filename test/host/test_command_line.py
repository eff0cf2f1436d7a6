# SPDX-License-Identifier: LGPL-2.1-or-later
"""How command lines are read, refused and answered, on image files."""

import os
import pty
import random
import shlex
import signal

import pytest
from installed import environment, folder, run
from lvm_image import MIB, make_vg

from harness import wait_until

ATTACH = ["lvconvert", "--type", "writecache", "--cachevol", "fast", "vg/data"]
CREATE = "lvcreate --type writecache --cachevol fast"


@pytest.fixture
def plain(tmp_path):
    return make_vg(tmp_path)


@pytest.fixture
def cached(tmp_path):
    return make_vg(tmp_path, cached={})


def segment(vg, name="data"):
    return vg.read()["logical_volumes"][name]["segment1"]


@pytest.fixture
def on(lvwc):
    def run_line(vg, line, **options):
        words = shlex.split(line) if isinstance(line, str) else line
        return lvwc(words[0], "--devices", vg.devices, *words[1:], **options)

    return run_line


@pytest.mark.parametrize(
    "line",
    [
        "lvconvert vg/data --cachevol vg/fast --type=writecache --yes",
        "lvconvert --ty writecache --cachev=fast -qy /dev/vg/data",
        "lvconvert --type WriteCache --cache-vol fast -yy -An -- /dev/mapper/vg-data",
    ],
)
def test_lvms_habits(on, plain, line):
    on(plain, line, env={"POSIXLY_CORRECT": "1"})
    assert segment(plain)["writecache"] == "fast_cvol"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("lvconvrt vg/data", "did you mean lvconvert?"),
        ("attach vg/data", "use lvwc lvconvert --type writecache"),
        ("Detach vg/data", "use lvwc lvconvert --splitcache"),
        ("lvconvert --splitcache --dry-run vg/data", "did you mean --test?"),
        ("lvchange --preset wal vg/data", "did you mean redo-log?"),
        ("lvchange --preset postgres vg/data", "did you mean redo-log?"),
        ("check --reportformat xml vg/data", "is not basic, json or json_std"),
        ("lvs --json --reportformat basic", "does not go with"),
        ("history @db", "not by the tag"),
        ("lvconvert --splitcach3 vg/data", "did you mean --splitcache?"),
        ("lvconvert --caches 1g vg/data", "--cachesize or --cachestripes or --cachesettings"),
        ("lvconvert -X vg/data", "no option -X"),
        ("lvconvert --splitcache=yes vg/data", "takes no value"),
        ("lvconvert --splitcache vg/data --timeout", "--timeout needs a value"),
        ("lvconvert --splitcache --timeout soon vg/data", '"soon" is not a duration'),
        ("lvconvert --splitcache --timeout 1 --timeout 2 vg/data", "given twice"),
        ("lvconvert --splitcache --max-pause 0 vg/data", "at least 1ms"),
        ("lvconvert --type writecache --cachevol fast --sorted vg/data", "goes with --splitcache"),
        ("writeback --max-pass 0", "must be above 0"),
        ("writeback --devices /dev/null", "name volumes instead"),
        ("lvconvert --splitcache --discard vg/data", "did you mean --discard-cached-writes?"),
        ("lvconvert --splitcache --nolocking vg/data", "--nolocking is not supported"),
        ("lvconvert --splitcache -b vg/data", "--background is not supported"),
        ("lvconvert --splitcache --uncache vg/data", "give one of them"),
        ("lvconvert --splitcache --cachevol fast vg/data", "--cachevol does not go with"),
        ("lvconvert --splitcache --cachesettings max_age=5 vg/data", "but cleaner"),
        ("lvconvert --splitcache", "an argument is missing"),
        ("lvconvert --type writecache vg/data vg/fast", '"vg/fast" is one argument too many'),
        ("lvconvert --splitcache --discard-cached-writes vg", "one volume at a time"),
        ("lvconvert --splitcache --partition vg/data", "--partition does not go with"),
        ("evacuate /dev/pmem0", "an argument is missing"),
        ("check --origin slow.img", "name either a volume"),
        ("rescue --cache fast.img vg/data", "name either a volume"),
        ("lvconvert vg/data", "--type writecache"),
        ("lvconvert --type cache --cachevol fast vg/data", "use lvm lvconvert"),
        ("lvconvert --type writecache vg/data", "--cachevol LV or --cachedevice PV"),
        ("lvconvert --type writecache --cachevol fast --cachesize 1g vg/data", "one of them"),
        ("lvconvert --type writecache --cachemode writeback vg/data", "--cachemode is not"),
        ("replace vg/data", "name the new cache"),
        ("replace --cachesize 0 vg/data", "more than 0"),
        ("replace --cachesize 1,5g vg/data", "decimals or thousands"),
        ("replace --cachesize 1g --cachestripes two vg/data", "from 1 to 128"),
        ("lvchange vg/data", "--cachesettings"),
        ("lvchange -ay", "name a volume"),
        ("lvchange -a maybe vg/data", "y, n or ay"),
        ("lvchange -ay --refresh vg/data", "--refresh does not go with"),
        ("lvchange --addtag x vg/data", "use lvm lvchange"),
        ("lvchange --cachesettings high_watermark=10 low_watermark=5 vg/data", "in quotes"),
        ("lvchange --preset redo-log -A maybe vg/data", "y or n"),
        (f"{CREATE} vg", "-L or -l"),
        (f"{CREATE} -L 1g", "name the volume group"),
        (f"{CREATE} -L 1g vg/new", "with -n"),
        (f"{CREATE} -L 1g -n other/new vg", "not in volume group vg"),
    ],
)
def test_a_bad_line_is_explained_and_changes_nothing(on, cached, line, said):
    before = cached.fingerprint()
    result = on(cached, line, check=3)
    assert said in result.stderr
    assert not result.stdout
    assert cached.fingerprint() == before


def test_other_failures_exit_5(on, cached):
    assert "did you mean" in on(cached, "table vg/date", check=5).stderr
    assert "vg/date" in on(cached, "lvchange --preset redo-log vg/data vg/date", check=5).stderr


def test_random_lines_never_crash_or_write_under_test(on, cached):
    words = "-t --json -q -v -y -f -a y n -- - --cachesettings max_age=1 = '' --preset help vg"
    words += " vg/data @ --type writecache --cachevol fast --uncache --splitcache --t -n -L 8 /"
    generator, before = random.Random(1), cached.fingerprint()
    for _ in range(150):
        command = generator.choice(["lvconvert", "lvchange", "replace", "rescue", "lvcreate"])
        rest = generator.choices(shlex.split(words), k=generator.randrange(6))
        result = on(cached, [command, "--test", *rest], check=False)
        assert result.returncode in (0, 3, 5), result
    assert cached.fingerprint() == before


def test_a_question_needs_a_terminal_or_yes(on, plain):
    assert "add -y" in on(plain, ATTACH, check=5).stderr
    assert segment(plain)["type"] == "striped"


@pytest.mark.parametrize(
    ("typed", "code", "kind"),
    [
        ("what\n YES\n", 0, "writecache"),
        ("n\n", 5, "striped"),
        ("\x04", 5, "striped"),
        ("", 5, "striped"),
    ],
    ids=["yes", "no", "end of input", "interrupt"],
)
def test_a_question_on_a_terminal(lvwc, plain, typed, code, kind):
    ours, theirs = pty.openpty()
    with lvwc.start(*ATTACH, on=plain, stdin=theirs, stderr=theirs) as child:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 1024)
        os.write(ours, typed.encode())
        # A signal just before the read would not end it, so repeat.
        wait_until(
            lambda: child.poll() is not None or (not typed and child.send_signal(signal.SIGINT)),
            "its end",
            every=0.02,
        )
    os.close(ours)
    assert (child.returncode, segment(plain)["type"]) == (code, kind)


def test_the_test_flag_prints_steps_and_table(on, plain):
    before = plain.fingerprint()
    shown = on(plain, [*ATTACH, "-t", "--preset", "redo-log"]).stdout
    assert shown.splitlines()[1] == "  Erases     all data on vg/fast"
    assert shown.index("  Takes ") < shown.index("  Holds I/O  not at all") < shown.index(" 1. ")
    assert "4 high_watermark 10 low_watermark 5\n" in shown
    assert "would be cached" in shown
    assert plain.fingerprint() == before


def test_json_is_alone_on_stdout(on, plain):
    first, second = (on(plain, [*ATTACH, "-yv", "--json"]).json() for _ in range(2))
    assert (first["changed"], second["changed"]) == (True, False)
    assert (first["before"]["cached"], first["after"]["cached"]) == (False, True)


def test_quiet_prints_nothing(on, cached):
    assert not on(cached, "lvchange -q --preset redo-log vg/data").output
    assert "already" in on(cached, "lvchange --preset redo-log vg/data").stdout


@pytest.mark.parametrize("redirection", [">&- 2>&-", ">/dev/full 2>&1", "2>&1 | true"])
def test_a_change_outlives_its_output(cached, redirection):
    line = f"lvwc lvchange -v --preset redo-log --devices {cached.devices} vg/data {redirection}"
    run(["bash", "-o", "pipefail", "-c", line])
    assert segment(cached)["high_watermark"] == 10


def test_a_report_that_cannot_be_written_fails(cached):
    line = f"lvwc table --devices {cached.devices} vg/data >/dev/full"
    assert "cannot write" in run(["bash", "-c", line], check=5).stderr


@pytest.mark.parametrize(
    ("targets", "tuned"),
    [
        ("vg", ["data", "log"]),
        ("/dev/vg/", ["data", "log"]),
        ("@db", ["log"]),
        ("vg/log @db /dev/vg/log", ["log"]),
    ],
)
def test_tuning_several(on, cached, targets, tuned):
    cached.linear("log", 8 * MIB, tags=["db"])
    cached.linear("plain", 8 * MIB, tags=["db"])
    cached.linear("second", 8 * MIB, 1)
    cached.attach("log", "second")
    cached.commit()
    outcome = on(cached, f"lvchange --json --cachesettings max_age=5 {targets}").json()
    assert outcome["changed"] is True
    assert [plan["volume"] for plan in outcome["plans"]] == [f"vg/{name}" for name in tuned]
    assert [name for name in ("data", "log") if "max_age" in segment(cached, name)] == tuned


def test_a_named_volume_without_a_cache_stops_all_tuning(on, cached):
    cached.linear("plain", 8 * MIB)
    before = cached.commit().fingerprint()
    assert "vg/plain" in on(cached, "lvchange --preset redo-log vg/data vg/plain", check=5).stderr
    assert cached.fingerprint() == before


@pytest.mark.parametrize(("criteria", "code"), [("=50", 0), (">50", 5), ("=~=", 3)])
def test_selecting_by_a_setting(on, cached, criteria, code):
    on(cached, f"lvchange --preset redo-log -S writecache_high_watermark{criteria}", check=code)
    assert ("high_watermark" in segment(cached)) == (code == 0)


def test_a_tag_that_matches_nothing_is_no_success(on, cached):
    assert "none of" in on(cached, "lvchange --preset redo-log @typo", check=5).stderr


def test_the_links_serve_a_writecache_and_hand_over_the_rest(plain):
    links = folder("dropindir")
    assert sorted(os.listdir(links)) == ["lvchange", "lvconvert", "lvcreate", "lvs"]
    first_in_path = {"PATH": f"{links}:{environment()['PATH']}"}
    run([*ATTACH, "-y", "--devices", plain.devices], env=first_in_path)
    assert segment(plain)["type"] == "writecache"
    run(["lvconvert", "--split", "--devices", plain.devices, "vg/data"], env=first_in_path)
    assert segment(plain)["type"] == "striped"
    for name in os.listdir(links):
        assert "LVM version" in run([name, "--version"], env=first_in_path, check=False).stdout
