# SPDX-License-Identifier: LGPL-2.1-or-later
"""Options that every tier of tests shares."""


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")
    parser.addoption("--shard", default="1/1", metavar="K/N", help="run the Kth of N even shares")


def pytest_collection_modifyitems(config, items):
    wants_full = config.getoption("--full") or "full" in config.getoption("-m")
    share, shares = map(int, config.getoption("--shard").split("/"))
    wanted = [item for item in items if wants_full or not item.get_closest_marker("full")]
    wanted = wanted[share - 1 :: shares]
    kept = set(wanted)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = wanted
