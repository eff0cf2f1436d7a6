# SPDX-License-Identifier: LGPL-2.1-or-later
"""The drop-in links take every line that the installed LVM takes for a writecache."""

import json
import re

import pytest
from installed import folder, make_variable, run
from lvm_image import make_vg

ATTACH = "lvconvert --type writecache --cachevol fast vg/data"
TUNE = "lvchange --cachesettings high_watermark=70 vg/data"
FORMS = {
    "lvconvert --type writecache --cachevol": ATTACH,
    "lvconvert --type writecache --cachedevice": ATTACH.replace("vol fast", "device PV"),
    "lvconvert --splitcache": "lvconvert --splitcache vg/data",
    "lvconvert --uncache": "lvconvert --uncache vg/data",
    "lvchange\n": TUNE,
    "lvcreate --type writecache -L|--size Size[m|UNIT] --cachevol": (
        "lvcreate --type writecache -L 4M --cachevol fast vg"
    ),
}
VALUES = {
    "--cachesettings": "low_watermark=10",
    "--config": "log/verbose=0",
    "--select": "lv_name=data",
    "--journal": "command",
}
# Stock LVM refuses the first three for a writecache. The others need files of their own.
LEFT_OUT = (
    "--cachemode --cachepolicy --extents --commandprofile --profile --metadataprofile --devices "
    "--devicesfile"
).split()


def link(vg, line, **options):
    name, *words = line.replace("PV", vg.devices.split(",")[-1]).split()
    return run([folder("dropindir") / name, "--devices", vg.devices, *words], **options)


def options_of(form):
    """Each option of that form in stock's help, with each value of a choice, or a likely one."""
    text = run([make_variable("LVM"), form.split()[0], "--longhelp"]).stdout
    own = text[text.index(f"\n  {form}") :].split("\n\n")[0]
    common = "".join(re.findall(r"Common options for .*?\n\n", text, re.S))
    for name, value in re.findall(r"(?m)^\t[([ ] .{3}(--[a-z]+) ?([^ ,\n]*)", own + common):
        if name in LEFT_OUT:
            continue
        if name in VALUES or value in ("", "]", ")"):
            yield f"{name} {VALUES.get(name, '')}"
        else:
            choices = value.split("|") if re.fullmatch(r"[a-z_|]+", value) else ["4"]
            yield from (f"{name} {choice}" for choice in choices)


@pytest.mark.parametrize(("form", "line"), FORMS.items(), ids=FORMS.values())
def test_no_option_of_stock_s_is_a_mistake(tmp_path, form, line):
    vg = make_vg(tmp_path, **({} if "--type" in line else {"cached": {}}))
    options = list(options_of(form))
    assert len(options) > 20
    # What needs stock lvm ends with 5 here, since that cannot read image files.
    results = {option: link(vg, f"{line} --test {option}", check=False) for option in options}
    assert {
        key: each.stderr for key, each in results.items() if each.returncode not in (0, 5)
    } == {}


def test_with_a_json_format_only_the_log_is_printed(tmp_path):
    vg = make_vg(tmp_path, cached={})
    assert json.loads(link(vg, f"{TUNE} --reportformat json").stdout) == {"log": []}
    assert vg.read()["logical_volumes"]["data"]["segment1"]["high_watermark"] == 70


def test_a_line_that_stock_cannot_do_its_part_of_changes_nothing(tmp_path):
    vg = make_vg(tmp_path, cached={})
    before = vg.fingerprint()
    assert "losetup" in link(vg, f"{TUNE} --addtag db", check=5).stderr
    assert "--addtag" in link(vg, f"{TUNE} --addtag db --max-pause 1s", check=3).stderr
    assert vg.fingerprint() == before


@pytest.mark.parametrize(("typed", "code"), [("y\n", 0), ("n\n", 5), ("", 5)])
def test_standard_input_answers_a_question(tmp_path, typed, code):
    vg = make_vg(tmp_path)
    (tmp_path / "typed").write_text(typed)
    with (tmp_path / "typed").open() as stdin:
        link(vg, ATTACH, stdin=stdin, check=code)
    assert (vg.read()["logical_volumes"]["data"]["segment1"]["type"] == "writecache") == (code == 0)
