# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Ansible collection as installed, with real ansible-core, on image files."""

import json
import re
import tarfile
from pathlib import Path

import installed
import pytest
import yaml
from lvm_image import MIB, make_vg

from harness import plays

SOURCE = Path(__file__).parents[2] / "ansible"
MODULES = ("fsdax_namespace", "writecache", "writecache_info")
TUNED = {"high_watermark": 60, "max_age": 30000, "cleaner": True}
SWAP_SIGNATURE = bytes(1024) + b"\1\0\0\0\xff\0\0\0" + bytes(3054) + b"SWAPSPACE2"


def collections():
    return installed.folder("datadir") / "ansible/collections"


def ansible(tmp_path, *argv, check=True, path=None):
    env = {
        **plays.ENVIRONMENT,
        "ANSIBLE_HOME": str(tmp_path / "home"),
        "ANSIBLE_REMOTE_TEMP": str(tmp_path / "home"),
        "ANSIBLE_COLLECTIONS_PATH": str(path or collections()),
    }
    return installed.run(argv, env=env, check=check)


def play(tmp_path, text, *options, **keywords):
    (tmp_path / "play.yml").write_text(text)
    argv = (*plays.COMMAND, "-i", "localhost,", *options, tmp_path / "play.yml")
    return ansible(tmp_path, *argv, **keywords)


def call(tmp_path, module, arguments, **env):
    """Run a module as a managed host does, which is ten times faster than a play."""
    (tmp_path / "arguments").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
    name = f"ansible_collections.lvwc.storage.plugins.modules.{module}"
    env |= {"PYTHONPATH": str(collections()), "PYTHONDONTWRITEBYTECODE": "1"}
    argv = ["/usr/bin/python3", "-m", name, tmp_path / "arguments"]
    return installed.run(argv, env=env, check=False).json()


def volume(vg, /, **more):
    return {"vg": "vg", "lv": "data", "devices": vg.devices, **more}


def segment(vg):
    return vg.read()["logical_volumes"]["data"]["segment1"]


@pytest.fixture
def vg(tmp_path):
    return make_vg(tmp_path)


@pytest.fixture
def cached(tmp_path):
    return make_vg(tmp_path, cached={"high_watermark": 60, "max_age": 30000, "cleaner": 1})


@pytest.fixture
def writecache(tmp_path):
    def run(vg, text="{}", **more):
        return call(tmp_path, "writecache", volume(vg, **yaml.safe_load(text) | more))

    return run


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def test_role_shows_its_change_in_check_mode_and_writes_nothing(tmp_path, vg):
    wanted = volume(vg, cachevol="fast", settings={"high_watermark": "60%"}, timeout=30)
    wanted |= {"preset": None, "keep_cachevol": False, "force": "no"}
    text = plays.playbook(roles=["lvwc.storage.writecache"], vars={"writecache_volumes": [wanted]})
    before = vg.fingerprint()
    run = play(tmp_path, text, "--check", "--diff")
    assert plays.changes(run) == [1]
    assert '-    "cached": false' in run.stdout
    assert '+        "high_watermark": 60' in run.stdout
    assert not run.stderr
    assert vg.fingerprint() == before


@pytest.mark.parametrize(
    "settings",
    [
        "{high_watermark: 60 %, max_age: 30 s, cleaner: yes, low_watermark: ~, nofua: no}",
        full("{high_watermark: 60, max_age: 30000, cleaner: 1}"),
        full('{high_watermark: "60", max_age: "30000", cleaner: "yes"}'),
        full("{high_watermark: 60%, max_age: 30s, cleaner: on}"),
        full('{High-Watermark: 60.0, max_age: 0.5min, cleaner: " True "}'),
        full("high_watermark=60 max_age=30s cleaner=1"),
    ],
)
def test_values_work_alike_however_yaml_gives_them(writecache, cached, settings):
    result = writecache(cached, f"settings: {settings}", cachevol="fast")
    assert (result["changed"], result["cache"]["settings"]) == (False, TUNED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings: {high_watermrk: 10}", "did you mean high_watermark?"),
        ("settings: {high_watermark: 60 cleaner}", "high_watermark takes 0 to 100%"),
        ("lv: ''", "lv takes one plain name"),
        full("settings: {high_watermark: yes}", "high_watermark takes 0 to 100%"),
        full("settings: {high_watermark: 110%}", "high_watermark takes 0 to 100%"),
        full("settings: {high_watermark: ''}", "high_watermark has no value"),
        full("settings: {high_watermark: 10}", "low_watermark"),
        full("settings: {max_age: '1,5s'}", "decimals or thousands"),
        full("settings: {high_watermark: [60]}", "one value for each key"),
        full("settings: {high_watermark: '60, cleaner=1'}", "one value for each key"),
        full("settings: {block_size: 512}", "cannot change"),
        full("preset: redo-lgo", "redo-log"),
        full("preset: help", "printed no JSON"),
        full("timeout: soon", "is not a duration"),
        full("cache_size: 8 gigs", "is not a size"),
        full("{cachevol: fast, cache_size: 8g}", "give one of them"),
        full("cachevol: $HOME", "$HOME"),
        full("cachevol: --force", "--force"),
        full("{lv: dta, cachevol: fast}", "dta"),
        full("{vg: gv, state: absent}", "gv"),
        full("{state: absent, force: yes}", "safe mode refuses force"),
    ],
)
def test_wrong_value_fails_and_changes_nothing(writecache, cached, text, message):
    before = cached.fingerprint()
    result = writecache(cached, text)
    assert result["failed"]
    assert message in result["msg"]
    assert not result.get("changed")
    assert cached.fingerprint() == before


def test_setting_left_out_goes_back_to_its_default(writecache, cached):
    result = writecache(cached, "{preset: redo-log, settings: {low_watermark: 2}}")
    assert result["changed"]
    assert (segment(cached)["high_watermark"], segment(cached)["low_watermark"]) == (10, 2)
    assert not {"max_age", "cleaner"} & segment(cached).keys()
    assert writecache(cached, cachevol="fast")["cache"]["settings"] == {}
    assert "high_watermark" not in segment(cached)


def test_safe_mode_refuses_a_cachevol_with_a_signature(writecache, vg):
    vg.write_lv("fast", 0, SWAP_SIGNATURE)
    before = vg.fingerprint()
    assert re.search("safe mode refuses .*vg/fast: .*swap", writecache(vg, cachevol="fast")["msg"])
    assert vg.fingerprint() == before
    result = writecache(vg, cachevol="fast", safe_mode=False)
    assert "swap" in str(result["warnings"])
    assert segment(vg)["type"] == "writecache"


@pytest.mark.full
def test_other_cachevol_replaces_and_safe_mode_guards_it(writecache, cached):
    cached.linear("bigger", 32 * MIB, 1)
    cached.commit().write_lv("bigger", 0, SWAP_SIGNATURE)
    assert "safe mode" in writecache(cached, cachevol="bigger")["msg"]
    cached.write_lv("bigger", 0, bytes(4096))
    assert [writecache(cached, cachevol="bigger")["changed"] for _ in range(2)] == [True, False]
    assert segment(cached)["writecache"] == "bigger_cvol"
    assert "fast" in cached.read()["logical_volumes"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("{cachevol: fast}", True),
        full("{}", False),
        full("{keep_cachevol: yes}", True),
        full("{cachevol: fast, keep_cachevol: no}", False),
    ],
)
def test_absent_keeps_the_cachevol_that_the_task_names(writecache, cached, text, kept):
    assert writecache(cached, text, state="absent")["changed"]
    assert cached.read()["logical_volumes"].keys() == ({"data", "fast"} if kept else {"data"})


def test_absent_accepts_a_volume_that_is_gone_with_a_warning(writecache, vg):
    result = writecache(vg, lv="gone", state="absent")
    assert not result.get("failed"), result
    assert not result["changed"]
    assert "gone" in str(result["warnings"][0])


@pytest.mark.full
def test_role_checks_every_volume_before_it_changes_one(tmp_path, vg):
    volumes = [volume(vg, cachevol="fast"), volume(vg, cache_sise="8g")]
    text = plays.playbook(roles=["lvwc.storage.writecache"], vars={"writecache_volumes": volumes})
    before = vg.fingerprint()
    assert "cache_sise" in play(tmp_path, text, check=2).stdout
    assert vg.fingerprint() == before


@pytest.mark.full
def test_role_is_in_safe_mode_until_told_otherwise(tmp_path, vg):
    vg.write_lv("fast", 0, SWAP_SIGNATURE)
    variables = {"writecache_volumes": [volume(vg, cachevol="fast")]}
    text = plays.playbook(roles=["lvwc.storage.writecache"], vars=variables)
    assert "safe mode refuses" in play(tmp_path, text, check=2).stdout
    twice = play(tmp_path, text, "-e", "writecache_safe_mode=no", tmp_path / "play.yml")
    assert plays.changes(twice) == [1, 0]


def test_documentation_renders_and_agrees_with_the_code(tmp_path):
    names = sorted(f"lvwc.storage.{module}" for module in (*MODULES, "pool_info"))
    run = ansible(tmp_path, "ansible-doc", *names)
    assert not run.stderr
    assert re.findall(r"^> (?:module )?(\S+)", run.stdout.lower(), re.M) == names

    filter_page = ansible(tmp_path, "ansible-doc", "-t", "filter", "lvwc.storage.split_pools")
    assert "volume_defaults" in filter_page.stdout

    def shapes(options):
        keys = ("type", "elements", "choices", "default", "required")
        return {name: [option.get(key) for key in keys] for name, option in options.items()}

    declared = {}
    for module in MODULES:
        source = (SOURCE / f"plugins/modules/{module}.py").read_text()
        documented = yaml.safe_load(re.search(r'DOCUMENTATION = r"""(.*?)"""', source, re.S)[1])
        code = re.search(r"^ARGUMENTS = (\{.*?\}$\n)(?=\S|\n)", source, re.S | re.M)[1]
        declared[module] = shapes(yaml.safe_load(code))
        assert shapes(documented["options"]) == declared[module]

    role = SOURCE / "roles/writecache"
    specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    assert {name: option["default"] for name, option in options.items()} == defaults
    tasks = yaml.safe_load((role / "tasks/volumes.yml").read_text())
    (passed,) = filter(None, (task.get("lvwc.storage.writecache") for task in tasks))
    assert passed.keys() == declared["writecache"].keys()
    del declared["writecache"]["safe_mode"]
    assert shapes(options["writecache_volumes"]["options"]) == declared["writecache"]


def test_galaxy_builds_what_make_installs(tmp_path):
    ansible(tmp_path, "ansible-galaxy", "collection", "build", SOURCE, "--output-path", tmp_path)
    version = installed.make_variable("VERSION")
    with tarfile.open(tmp_path / f"lvwc-storage-{version}.tar.gz") as archive:
        built = {member.name for member in archive if member.isfile()}
    folder = collections() / "ansible_collections/lvwc/storage"
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    assert built - {"FILES.json", "MANIFEST.json"} == files - {"galaxy.yml"}


@pytest.mark.full
def test_galaxy_archive_installs_and_runs(tmp_path, vg):
    galaxy, path = ("ansible-galaxy", "collection"), tmp_path / "collections"
    ansible(tmp_path, *galaxy, "build", SOURCE, "--output-path", tmp_path)
    ansible(tmp_path, *galaxy, "install", "--offline", *tmp_path.glob("*.tar.gz"), path=path)
    text = plays.playbook(tasks=[plays.task("attach", **volume(vg, cachevol="fast"))])
    assert plays.changes(play(tmp_path, text, path=path)) == [1]
    role = ansible(tmp_path, "ansible-doc", "-t", "role", "lvwc.storage.writecache", path=path)
    assert "writecache_safe_mode" in role.stdout
