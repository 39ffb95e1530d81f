#!/usr/bin/env python3
"""Compiles SOURCE as the library's own CUDA file is compiled, but for other GPU code and into the namespace NAME.

usage: build_for.py COMPILE_COMMANDS SOURCE OUTPUT NAME GENCODE_OPTION...
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path


def main(database, source, output, name, *gencodes):
    entries = json.loads(Path(database).read_text())
    entry = next(entry for entry in entries if entry["file"].endswith(".cu") and entry["output"].startswith("libweft"))
    command = [word for word in shlex.split(entry["command"]) if not word.startswith("-gencode")]
    command[command.index(entry["file"])] = source
    for option, value in {"-o": output, "-MT": output, "-MF": output + ".d"}.items():
        command[command.index(option) + 1] = value
    command += [*gencodes, f"-DWEFT_TEST_CODE={name}", f"-I{Path(__file__).resolve().parents[1]}"]
    sys.exit(subprocess.run(command, cwd=entry["directory"], check=False).returncode)


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    main(*sys.argv[1:])
