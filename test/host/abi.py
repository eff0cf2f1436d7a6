# SPDX-License-Identifier: LGPL-2.1-or-later
"""Describes a library's ABI for abidiff. To describe a release:

    PYTHONPATH=test python3 test/host/abi.py INCLUDE_DIR LIBRARY test/host/released/liblvwc.abi

abidw reads a stand-in, which has the library's soname and a pointer to each function that the
library exports. So it sees every public type and no private one, whatever the library's CFLAGS.
"""

import re
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness.cache import host

# These may get new members at the end: callers pass their size, or the library allocates them.
GROWABLE = re.compile(r"lvwc_(\w+_options|pmem|pmem_problem|dimm|finding|preset|listed_volume)")


def exports(library: Path) -> list[str]:
    """Each as "name@@version"."""
    return re.findall(r" T (\S+)", host("nm", "-D", "--defined-only", str(library)))


def soname(library: Path) -> str:
    return str(re.findall(r"SONAME +(\S+)", host("objdump", "-p", str(library)))[0])


def describe(headers: Path, symbols: list[str], name: str) -> str:
    source = "#include <lvwc.h>\n"
    for symbol in symbols:
        variable = re.sub(r"\W", "_", symbol)
        source += f"__typeof__({symbol.partition('@')[0]}) *{variable};\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "abi.c").write_text(source)
        flags = ["-g", "-shared", "-fPIC", f"-I{headers.resolve()}", f"-Wl,-soname,{name}"]
        host("gcc", *flags, "-o", "abi.so", "abi.c", cwd=folder)
        omitted = ["corpus-path", "comp-dir-path", "show-locs", "architecture", "elf-needed"]
        return host("abidw", *(f"--no-{part}" for part in omitted), "abi.so", cwd=folder)


def without_growth(description: str, released: str) -> str:
    """Drop the members that a growable struct has gained past its released size."""
    old = {item.get("name"): item for item in ElementTree.fromstring(released).iter("class-decl")}
    tree = ElementTree.fromstring(description)
    for struct in tree.iter("class-decl"):
        name = struct.get("name", "")
        if name not in old or not GROWABLE.fullmatch(name):
            continue
        size = int(old[name].attrib["size-in-bits"])
        struct.set("size-in-bits", str(min(size, int(struct.attrib["size-in-bits"]))))
        for member in struct.findall("data-member"):
            is_padding = member[0].get("name") == "unused"
            if is_padding or int(member.attrib["layout-offset-in-bits"]) >= size:
                struct.remove(member)
    return ElementTree.tostring(tree, encoding="unicode")


if __name__ == "__main__":
    include_dir, built, output = map(Path, sys.argv[1:])
    output.write_text(describe(include_dir, exports(built), soname(built)))
