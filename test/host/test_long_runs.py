# SPDX-License-Identifier: LGPL-2.1-or-later
"""How a long run is divided, and how it goes on after a stop."""

import re
import shutil
import sys

from installed import run

from harness.initrd import CHECKOUT

TESTS = """
import os, pytest

@pytest.mark.parametrize("name", ["passes", "fails", "stops", "unreached"])
def test(name):
    with open("log", "a") as log:
        print(name, file=log)
    if name == "stops" and not os.path.exists("mended"):
        os._exit(9)
    assert name != "fails" or os.path.exists("mended")
"""


def test_a_run_goes_on_where_it_ended(tmp_path, monkeypatch):
    shutil.copy(CHECKOUT / "test/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(TESTS)
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-m", "pytest", "--passed=passed"]
    run(command, check=False).expect(9)
    (tmp_path / "mended").touch()
    run(command)
    run(command)
    first, second = ["passes", "fails", "stops"], ["fails", "stops", "unreached"]
    assert (tmp_path / "log").read_text().split() == first + second


HALVES = """
import pytest

@pytest.mark.full
@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("digit", "01")
def test_sweep(digit, letter): ...

@pytest.mark.full
def test_single(): ...

@pytest.mark.full
def test_other(): ...

@pytest.mark.full
@pytest.mark.every_case
def test_both(): ...

@pytest.mark.parametrize("letter", "ab")
def test_quick(letter): ...
"""


def test_two_halves_have_every_case_and_each_has_every_value(tmp_path, monkeypatch):
    shutil.copy(CHECKOUT / "test/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(HALVES)
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "--collect-only", "--full"]
    whole = ["both", "quick[a]", "quick[b]"]
    halves = [["sweep[0-a]", "sweep[1-b]", "single"], ["sweep[0-b]", "sweep[1-a]", "other"]]
    for half, cases in enumerate(halves):
        listed = run([*command, f"--half={half}"]).stdout
        assert re.findall(r"::test_(.*)", listed) == cases + whole
