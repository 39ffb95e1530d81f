#!/usr/bin/env python3
"""Checks that SOURCE fails to compile with each MACRO defined, and that its first error holds the WORDS. Under nvcc
it must also name the line. Prints TAP.

usage: expect_error.py COMPILE_COMMANDS SOURCE [MACRO WORDS]...

Nearly all of a compiler's time goes to the headers, so the mistakes are first tried together. An error belongs to the
mistake whose lines it names. One that shows no such error, as when the compiler stops early, is tried again, in
the end alone.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ERROR = re.compile(r"\berror(?: #[\w-]+)?: (.*)")


def build_entry(database, source):
    for entry in json.loads(Path(database).read_text()):
        if Path(entry["directory"], entry["file"]).resolve() == source.resolve():
            return entry
    sys.exit(f"no target builds {source}; add it to the table in tests/dsl/compile_errors/meson.build")


def diagnostics(entry, macros):
    command = shlex.split(entry["command"])
    with tempfile.TemporaryDirectory() as scratch:
        # The build's own object and dependency files must stay as they are.
        for index, option in enumerate(command):
            if option in ("-o", "-MF"):
                command[index + 1] = os.path.join(scratch, "output" + option)
        result = subprocess.run(
            [*command, *("-D" + macro for macro in macros)],
            cwd=entry["directory"],
            env={**os.environ, "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", result.stdout)


def first_errors(output, source):
    """The first error of each mistake. nvcc names the mistake's line after the error, and the host compiler before."""
    macro_at, macro = {}, None
    for number, line in enumerate(source.read_text().splitlines(), 1):
        macro = line.split()[1] if line.startswith("#ifdef ") else None if line.startswith("#endif") else macro
        macro_at[number] = macro
    name = re.escape(source.name)
    found, error, macro = {}, None, None
    for line in output.splitlines():
        if match := ERROR.search(line):
            error = match[1]
        if place := re.search(rf"{name}(?::(\d+):\d+: +(?:required from here|error)|\((\d+)\): error)", line):
            macro = macro_at[int(place[1] or place[2])]
        elif place := re.search(rf"at line (\d+) of \S*{name}$", line.rstrip()):
            macro = macro_at[int(place[1])] if error else None
        if error and macro:
            found.setdefault(macro, error)
            error = macro = None
    return found


def main(database, source, *pairs):
    source = Path(source)
    entry = build_entry(database, source)
    words = dict(zip(pairs[::2], pairs[1::2]))
    errors = {}
    while len(left := [macro for macro in words if macro not in errors]) > 1:
        found = first_errors(diagnostics(entry, left), source)
        confirmed = {macro: found[macro] for macro in left if words[macro] in found.get(macro, "")}
        if not confirmed:
            break
        errors |= confirmed
    for macro in left:
        output = diagnostics(entry, [macro])
        first = ERROR.search(output)
        errors[macro] = first[1] if first else "it compiles"
        # GCC's trace ends at an inherited constructor, which weft cannot help.
        if first and source.suffix == ".cu" and macro not in first_errors(output, source):
            errors[macro] = "no error names its line"
    for number, macro in enumerate(words, 1):
        print("ok" if words[macro] in errors[macro] else "not ok", number, "-", macro)
        print("#", errors[macro])
    print(f"1..{len(words)}")


if __name__ == "__main__":
    if len(sys.argv) < 5 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    main(*sys.argv[1:])
