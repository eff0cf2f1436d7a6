# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures lvwc against stock LVM, and its cache against the alternatives.

By default everything runs in a QEMU guest, and no device of this machine is touched.
"""

import argparse
import contextlib
import dataclasses
import importlib.util
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import CommandError, Guest, HarnessError
from harness.initrd import CHECKOUT

from . import devices, guest_rig
from .experiments import EXPERIMENTS, Experiment
from .local_rig import HardwareRig, LocalRig
from .rig import BenchError, Rig
from .schedule import Schedule

GUEST_TIME_LIMIT = 6 * 3600
PROGRAMS = ("lvm", "dmsetup", "udevadm", "fio", "/usr/bin/time")


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {each.name:18} {each.summary}" for each in EXPERIMENTS.values())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"experiments (all by default):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="EXPERIMENT")
    add("--quick", action="store_true", help="one short round, without the long experiments")
    add("--rounds", type=int, metavar="N", help="turns that each rival gets (3)")
    add("--stretch", type=float, metavar="X", help="make each timed load X times as long")
    add("--output", type=Path, metavar="FOLDER", help="in place of bench-results/DATE-TIME")
    add("--installed", action="store_true", help="outside a guest, use the lvwc in PATH")
    add("--disk", metavar="DEVICE", help="run on this machine, with this slow disk")
    add(
        "--pmem", metavar="DEVICE", action="append", default=[], help="and this pmem, once or twice"
    )
    add("--erase", action="store_true", help="allow destroying all data on those devices")
    add("--dry-run", action="store_true", help="check the arguments and devices, and stop")
    args = parser.parse_intermixed_args()

    for name in args.names:
        if name not in EXPERIMENTS:
            parser.error(f"no experiment {name}; choose from {', '.join(EXPERIMENTS)}")
    if (args.disk or args.pmem or args.erase) and not (args.disk and 1 <= len(args.pmem) <= 2):
        parser.error("real hardware takes one --disk, and one or two --pmem")
    if args.disk and not args.erase:
        parser.error(f"this destroys all data on {args.disk}, {', '.join(args.pmem)}; add --erase")
    if any(value is not None and not 0 < value < 1000 for value in (args.rounds, args.stretch)):
        parser.error("--rounds and --stretch must be above 0 and below 1000")
    return args


def local_environment(args: argparse.Namespace) -> dict[str, str]:
    if args.installed:
        return {}
    import installed

    return dict(installed.environment())


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    # Not /tmp, which is often memory. PostgreSQL's own user has to get in.
    with tempfile.TemporaryDirectory(prefix="lvwc-bench-", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        yield folder


@contextlib.contextmanager
def open_rig(args: argparse.Namespace, chosen: list[Experiment]) -> Iterator[Rig]:
    if not args.disk and not chosen[0].on_files:
        with Guest(guest_rig.MACHINES[chosen[0].machine], GUEST_TIME_LIMIT) as guest:
            yield guest_rig.GuestRig(guest)
        return
    env = local_environment(args)
    with scratch_folder() as scratch:
        if chosen[0].on_files:
            rig = LocalRig(scratch, env)
        else:
            rig = HardwareRig(scratch, env, *devices.vet([args.disk, *args.pmem]))
        try:
            yield rig
        finally:
            rig.clear()


def perform(experiment: Experiment, rig: Rig, schedule: Schedule, output: Path) -> None:
    print(f"\n## {experiment.name}: {experiment.summary} ({rig.setting})\n", flush=True)
    started = time.monotonic()
    report = experiment.run(rig, schedule)
    print(report, flush=True)
    record = {
        "experiment": experiment.name,
        "setting": rig.setting,
        "kernel": rig.run(["uname", "-r"]).stdout.strip(),
        "lvwc": rig.run(["lvwc", "--version"]).stdout.strip(),
        "host_cpus": os.cpu_count(),
        "host_load": os.getloadavg(),
        "seconds": round(time.monotonic() - started),
        **dataclasses.asdict(schedule),
        **dataclasses.asdict(report),
    }
    (output / f"{experiment.name}.json").write_text(json.dumps(record) + "\n")
    (output / f"{experiment.name}.md").write_text(f"{report}\n")
    if report.panels and importlib.util.find_spec("matplotlib"):
        from .plots import draw

        draw(report.panels, rig.setting, output / f"{experiment.name}.png")
    elif report.panels:
        print("\nNo plot: matplotlib is missing.")


def check_hardware(args: argparse.Namespace, chosen: list[Experiment]) -> None:
    devices.vet([args.disk, *args.pmem])
    on_devices = [each for each in chosen if not each.on_files]
    needed = dict.fromkeys(name for each in on_devices for name in (*PROGRAMS, *each.programs))
    if missing := [program for program in needed if not shutil.which(program)]:
        raise BenchError(f"install {', '.join(missing)}, or name only experiments that do without")


def main() -> int:
    args = parse_arguments()
    usual = [each for each in EXPERIMENTS.values() if each.quick or not args.quick]
    chosen = [EXPERIMENTS[name] for name in args.names] or usual
    if args.disk:
        check_hardware(args, chosen)
    if args.dry_run:
        return 0

    stretch = (0.5 if args.quick else 1) * (10 if args.disk else 1)
    schedule = Schedule(args.rounds or (1 if args.quick else 3), args.stretch or stretch)
    output = args.output or CHECKOUT / "bench-results" / time.strftime("%Y%m%d-%H%M%S")
    output.mkdir(parents=True, exist_ok=True)
    failed = []
    for place in sorted({(each.on_files, each.machine) for each in chosen}):
        group = [each for each in chosen if (each.on_files, each.machine) == place]
        with open_rig(args, group) as rig:
            for experiment in group:
                try:
                    perform(experiment, rig, schedule, output)
                except (BenchError, AssertionError) as error:
                    print(f"bench: {experiment.name} failed: {error}", file=sys.stderr, flush=True)
                    failed.append(experiment.name)
    print(f"\nResults are in {output}" + (f"; failed: {', '.join(failed)}" if failed else ""))
    return bool(failed)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (BenchError, CommandError, HarnessError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
