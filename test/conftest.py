# SPDX-License-Identifier: LGPL-2.1-or-later
"""Options that every tier of tests shares."""

import hashlib
from collections import defaultdict
from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")
    parser.addoption("--shard", default="1/1", metavar="K/N", help="run the Kth of N even shares")
    parser.addoption(
        "--half",
        type=int,
        choices=(0, 1),
        help="of the cases that are marked full, run only this half",
    )
    parser.addoption(
        "--storage-role",
        type=Path,
        metavar="FOLDER",
        help="also run the tests of linux-system-roles.storage, whose source is in this folder",
    )
    parser.addoption(
        "--claims",
        type=Path,
        metavar="FOLDER",
        help="share the tests with other runs that name this folder, which starts empty",
    )
    parser.addoption(
        "--passed",
        type=Path,
        metavar="FOLDER",
        help="note there each test that passes, and leave out those that are noted",
    )


def other_half(items, half):
    cases = defaultdict(list)
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        if "full" in marks and not marks & {"both_debians", "own_system", "every_case"}:
            # The tests that have a single case are divided as if they were the cases of one.
            cases[item.function if "parametrize" in marks else None].append(item)
    # Plain turns would give one half the same value of the last parameter every time.
    return {
        item
        for alike in cases.values()
        for index, item in enumerate(alike)
        if index.bit_count() % 2 != half
    }


def pytest_collection_modifyitems(config, items):
    wants_full = config.getoption("--full") or "full" in config.getoption("-m")
    share, shares = map(int, config.getoption("--shard").split("/"))
    wanted = [item for item in items if wants_full or not item.get_closest_marker("full")]
    if not config.getoption("--storage-role"):
        wanted = [item for item in wanted if not item.get_closest_marker("storage_role")]
    if (half := config.getoption("--half")) is not None:
        left_out = other_half(items, half)
        wanted = [item for item in wanted if item not in left_out]
    wanted = wanted[share - 1 :: shares]
    kept = set(wanted)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = wanted


def entry(folder, item):
    return folder / hashlib.sha256(item.nodeid.encode()).hexdigest()


def claim(folder, item):
    try:
        entry(folder, item).mkdir(parents=True)
    except FileExistsError:
        return False
    return True


def pytest_runtestloop(session):
    """With --claims, each test goes to the first run that is free for it."""
    claims, passed = map(session.config.getoption, ("--claims", "--passed"))
    if not (claims or passed) or session.testsfailed or session.config.option.collectonly:
        return None
    for item in session.items:
        if session.shouldfail or session.shouldstop or (passed and entry(passed, item).exists()):
            continue
        if claims and not claim(claims, item):
            continue
        failures = session.testsfailed
        # The next test is not known yet, so only the session's fixtures are kept for it.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=session)
        if passed and session.testsfailed == failures:
            claim(passed, item)
    return True
