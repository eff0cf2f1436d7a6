# SPDX-License-Identifier: LGPL-2.1-or-later
"""Run a bash script in a fresh guest, and exit with its code."""

import argparse
import sys
from pathlib import Path

from . import Guest, HarnessError, Machine, image, make_vg


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m harness", description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("script", nargs="?", type=Path, help="a file of the host")
    what.add_argument("-c", dest="command", help="the script's text")
    what.add_argument("--prepare", action="store_true", help="only build the images")
    parser.add_argument("--vg", action="store_true", help="make vg/data and vg/fast first")
    parser.add_argument("--debian", default=Machine().debian, choices=image.SUITES)
    parser.add_argument("--kernel", default=Machine().kernel, choices=image.KERNELS)
    parser.add_argument("--package", action="append", default=[], help="one more Debian package")
    parser.add_argument("--put", action="append", default=[], type=Path, help="copy into /tmp")
    parser.add_argument("--dmesg", action="store_true", help="print the kernel log afterwards")
    parser.add_argument("--time-limit", type=float, default=240, metavar="SECONDS")
    args = parser.parse_args()

    if args.prepare:
        image.kernel(args.kernel)
        image.root_image(args.debian, args.package)
        return 0
    script = args.script.read_text() if args.script else args.command
    machine = Machine(debian=args.debian, kernel=args.kernel, packages=tuple(args.package))
    with Guest(machine, args.time_limit) as guest:
        for path in args.put:
            guest.put(f"/tmp/{path.name}", path)
        if args.vg:
            make_vg(guest)
        job = guest.start(["bash", "-c", f"exec 2>&1; {script}"])
        shown, code = 0, None
        while code is None:
            result = job.poll(1)
            print(result.stdout[shown:], end="", flush=True)
            shown, code = len(result.stdout), result.returncode
        if args.dmesg:
            print(guest.kernel_log())
        return code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except HarnessError as error:
        sys.exit(f"harness: {error}")
