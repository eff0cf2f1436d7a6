# SPDX-License-Identifier: LGPL-2.1-or-later
"""Programs that were built against the released library, in C or C++, keep working."""

import re
import shutil
from pathlib import Path

import abi
import pytest
from installed import folder, run

RELEASED = Path(__file__).parent / "released/liblvwc.abi"
ABI_CHANGE = 4
"""A bit of abidiff's exit code. The lower two mean that it could not compare."""
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


@pytest.fixture
def headers(tmp_path):
    return shutil.copytree(folder("includedir"), tmp_path / "include")


@pytest.fixture
def library():
    return folder("libdir") / "liblvwc.so"


def edit(header, old, new):
    assert old in header.read_text()
    header.write_text(header.read_text().replace(old, new, 1))


def compare(headers, library, symbols=None):
    description = abi.describe(headers, symbols or abi.exports(library), abi.soname(library))
    current = headers.parent / "current.abi"
    current.write_text(abi.without_growth(description, RELEASED.read_text()))
    argv = ["abidiff", "--no-default-suppression", "--no-added-syms", RELEASED, current]
    return run(argv, check=False)


def test_the_library_keeps_the_released_abi(headers, library):
    compare(headers, library).expect(0)


def test_additions_pass(headers, library):
    edit(headers / "lvwc/advise.h", "ten seconds */", "*/ uint64_t more;")
    edit(headers / "lvwc/advise.h", "LVWC_VERDICT_CACHE,", "LVWC_VERDICT_CACHE, LVWC_VERDICT_NEW,")
    edit(headers / "lvwc/advise.h", "struct lvwc_advice;", "struct lvwc_advice; int lvwc_new(int);")
    compare(headers, library, [*abi.exports(library), "lvwc_new@@LVWC_9.0"]).expect(0)


@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("report.h", "bool all;\n\tbool aligned;", "bool aligned; bool all;"),
        ("report.h", "bool as_stock;", "bool as_stock; bool in_the_old_padding;"),
        ("change.h", "uint64_t cachesize;", "uint32_t cachesize;"),
        ("change.h", "const char *preset;", "const char *first; const char *preset;"),
        ("context.h", "LVWC_LOG_WARNING,", "LVWC_LOG_ERROR, LVWC_LOG_WARNING,"),
        ("context.h", "char text[32];", "char text[32]; int length;"),
        ("context.h", "lvwc_ctx_rescan(struct lvwc_ctx *ctx", "lvwc_ctx_rescan(int a, int b"),
        ("context.h", "(void *data, const char *question)", "(const char *question)"),
    ],
)
def test_a_changed_type_is_a_break(headers, library, header, old, new):
    edit(headers / "lvwc" / header, old, new)
    result = compare(headers, library)
    assert result.returncode & 7 == ABI_CHANGE, result


def test_a_symbol_that_leaves_its_version_is_a_break(headers, library):
    first, *rest = abi.exports(library)
    result = compare(headers, library, [first.replace("@@LVWC_1.0", "@@LVWC_9.0"), *rest])
    assert result.returncode & 7 == ABI_CHANGE, result


def check_padding(headers):
    """A member added in trailing padding would not change struct_size, and would read garbage."""
    text = "".join(path.read_text() for path in (headers / "lvwc").iterdir())
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    structs = re.findall(r"(struct lvwc_\w+_options) \{[^}]*?(\w+)(?:\[[^]]*\])?;\s*\}", text)
    assert len(structs) == text.count("size_t struct_size;") >= 4
    source = "#include <lvwc.h>\n"
    for struct, last in structs:
        end = f"offsetof({struct}, {last}) + sizeof((({struct} *)0)->{last})"
        source += f'_Static_assert({end} == sizeof({struct}), "{struct} ends in padding");\n'
    (headers / "padding.c").write_text(source)
    return run(["gcc", "-fsyntax-only", "-I", headers, headers / "padding.c"], check=False)


def test_no_struct_of_options_ends_in_padding(headers):
    check_padding(headers).expect(0)
    edit(headers / "lvwc/advise.h", "ten seconds */", "*/ bool more;")
    assert "lvwc_advise_options ends in padding" in check_padding(headers).expect(1).stderr


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "g++ -xc++ -std=c++11"])
def test_each_header_compiles_and_links_alone(headers, library, tmp_path, compiler):
    exported = {symbol.partition("@")[0] for symbol in abi.exports(library)}
    linked = set()
    for header in headers.rglob("*.h"):
        text = header.read_text()
        names = exported & {*re.findall(r"(\w+)\(", text), *re.findall(r"CHANGE\((\w+)", text)}
        source = f"#include <{header.relative_to(headers)}>\n"
        source += "".join(f"void (*use_{name})(void) = (void (*)(void)){name};\n" for name in names)
        (tmp_path / "alone").write_text(source + "int main(void) { return 0; }\n")
        paths = ["-I", headers, "-L", library.parent, "-o", tmp_path / "program"]
        run([*compiler.split(), *STRICT, tmp_path / "alone", *paths, "-llvwc"])
        linked |= names
    assert linked == exported
