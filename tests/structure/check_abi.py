"""Holds the C interface to its record, abi.txt: functions, struct layouts and constants.

A recorded line may never change or go, since compiled programs rely on it. After an addition, run
this with --record.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
RECORD = HERE / "abi.txt"

# The library never prints, exits or aborts.
FORBIDDEN = re.compile(
    r"(__)?(v?f?printf|f?puts|putchar|perror|_?exit|abort|assert_fail|stdout|stderr)(_chk)?"
)


def output(*command, text=None):
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


def symbols(nm, library, *options):
    rows = (line.split() for line in output(nm, "-P", *options, library).splitlines())
    return {row[0].split("@")[0] for row in rows if len(row) > 1}


def declarations(compiler):
    header = re.sub(r"#include .*", "", (INCLUDE / "sfumato.h").read_text())
    return " ".join(output(compiler, "-E", "-P", "-DSFU_API=API", "-", text=header).split())


def without_names(parameters):
    return re.sub(r"(?<=[ *])\w+(?=[,)])", "", parameters).replace(" ,", ",").replace(" )", ")")


def functions(header):
    """Each function's name, with its line for the record."""
    found = re.findall(r"API ([^;(]*?)(sfu_\w+)(\([^;]*\));", header)
    return {name: f"function {kind}{name}{without_names(rest)}" for kind, name, rest in found}


def layout_probes(header):
    """A printf format and its arguments for each line that the compiler has to fill in."""
    for body, struct in re.findall(r"typedef struct \w+ \{(.*?)\} (\w+);", header):
        sizes = []
        for kind, names in re.findall(r"\s*([^;,]*[ *])(\w[^; ]*(?:, \w+)*);", body):
            for declarator in names.split(", "):
                name = declarator.split("[")[0]
                sizes.append(f"sizeof((({struct} *)0)->{name})")
                if not name.startswith("reserved"):
                    line = f"field {struct} %zu {kind}{declarator}"
                    yield f'"{line}\\n", offsetof({struct}, {name})'
        # A struct that can grow has no padding, where an old caller could have left anything.
        if "struct_size" in body:
            yield f'"padding {struct} %zu\\n", sizeof({struct}) - {" - ".join(sizes)}'
        else:
            yield f'"size {struct} %zu\\n", sizeof({struct})'
    for name in [*re.findall(r"(SFU_\w+) =", header), "SFU_MAX_SIDE"]:
        yield f'"constant {name} %d\\n", {name}'


def layouts(compiler, header):
    lines = "".join(f"printf({probe});\n" for probe in layout_probes(header))
    source = "#include <stdio.h>\n#include <sfumato.h>\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "probe"
        text = f"{source}int main(void) {{\n{lines}}}\n"
        output(compiler, "-I", INCLUDE, "-x", "c", "-", "-o", program, text=text)
        return output(program).splitlines()


def symbol_faults(nm, shared, static, declared):
    exported = symbols(nm, shared, "-D", "--defined-only")
    for name in sorted(declared - exported):
        yield f"declared, but not exported: {name}"
    for name in sorted(exported - declared):
        yield f"exported, but not declared: {name}"
    for name in sorted(symbols(nm, static, "-g", "--defined-only")):
        if not name.startswith("sfu_"):
            yield f"in the static library without the prefix sfu_: {name}"
    for name in sorted(symbols(nm, shared, "-D", "--undefined-only")):
        if FORBIDDEN.fullmatch(name):
            yield f"the library must not use {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="libsfumato.so")
    parser.add_argument("static", help="libsfumato.a")
    parser.add_argument("--cc", default="cc")
    parser.add_argument("--nm", default="nm")
    parser.add_argument("--record", action="store_true", help="add what is new to the record")
    options = parser.parse_args()

    header = declarations(options.cc)
    declared = functions(header)
    callbacks = re.findall(r"typedef ([^;{]*\(\*sfu_\w+\))([^;]*);", header)
    current = [
        *declared.values(),
        *(f"callback {name}{without_names(rest)}" for name, rest in callbacks),
        *layouts(options.cc, header),
    ]
    recorded = RECORD.read_text().splitlines()
    faults = [f"removed or changed: {line}" for line in recorded if line not in current]
    faults += symbol_faults(options.nm, options.shared, options.static, set(declared))
    if options.record and not faults:
        RECORD.write_text("\n".join(current) + "\n")
    else:
        faults += [f"not recorded yet: {line}" for line in current if line not in recorded]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
