# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares what --test foresees with what the same command then does."""

from ..process import Result

WAITS = {"stop_caching", "drain", "wait", "flush"}
# How often a drain stores cleaner, changes its pace or tries its switch depends on the writer.
UP_TO_THE_WRITER = {*WAITS, "commit", "load", "switch"}


def _steps(result: Result) -> list[str]:
    document = result.json()
    return [step["action"] for plan in document.get("plans", [document]) for step in plan["steps"]]


def assert_foretold(test: Result, real: Result) -> None:
    """A failure of lvm, or of the kernel, is more than a dry run can know."""
    if real.returncode != 0:
        return
    assert test.returncode == 0, f"the test failed, and the command did not:\n{test}"
    foreseen, taken = _steps(test), _steps(real)
    if WAITS & {*foreseen, *taken}:
        # A flush says that it reloads only if room runs short, which is up to the writer.
        if foreseen != ["flush"] or "then reload the table" not in test.stdout:
            assert ("switch" in foreseen) == ("switch" in taken), f"{test}\n{real}"
        foreseen, taken = (
            [step for step in steps if step not in UP_TO_THE_WRITER] for steps in (foreseen, taken)
        )
    assert foreseen == taken, f"foreseen: {foreseen}\ntaken: {taken}\n{test}\n{real}"
