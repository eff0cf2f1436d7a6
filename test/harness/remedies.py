# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands that a message recommends: each stands in double quotes, or on an indented line."""

import re

PROGRAM = (
    r"(?:lvwc|lvm|[lp]v[a-z]+|vg[a-z]+|dmsetup|mdadm|ndctl|wipefs|sfdisk|cxl|modprobe|losetup)"
)
COMMAND = re.compile(
    rf"""\"({PROGRAM}(?:\ [^"\n]+|(?<=pvmove)))"
    | ^(?:\ \ |To\ [a-z\ ]+:\ +|\ \ fix\ +)({PROGRAM}\ .*)""",
    re.MULTILINE | re.VERBOSE,
)


def recommended(message: str) -> list[str]:
    """They come in the order of the message, each as a line for the shell."""
    return [quoted or alone for quoted, alone in COMMAND.findall(message)]
