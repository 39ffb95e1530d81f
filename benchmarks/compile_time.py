#!/usr/bin/env python3
"""Prints, as CSV, the seconds that nvcc takes on an empty file, two examples and an expression of 100 steps.

usage: compile_time.py BUILD_DIRECTORY
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TRIES = 4


def long_expression(steps):
    """Each step has a lambda, and so a type, of its own."""
    parts = [f"each(inout(x), in(y), [] WEFT_FN(float& a, float b) {{ a = a * b + {step}; }})" for step in range(steps)]
    return f"""#include <weft/weft.hpp>
using namespace weft;
flow all(const buffer<float>& x, const buffer<float>& y) {{ return {" >> ".join(parts)}; }}
"""


def build_time(entry, source, scratch):
    """Builds `source` with the command of `entry`, which is that of an example."""
    command = shlex.split(entry["command"])
    command[command.index(entry["file"])] = source
    for option in ("-o", "-MF"):
        command[command.index(option) + 1] = scratch / ("output" + option)
    start = time.monotonic()
    subprocess.run(command, cwd=entry["directory"], check=True)
    return time.monotonic() - start


def main(build):
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    entry = next(entry for entry in entries if "examples/vec_add." in entry["file"])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        written = {
            "empty": "",
            "standard_headers": "".join(f"#include <{header}>\n" for header in ("memory", "string", "vector")),
            "cccl_headers": "#include <cuda/std/span>\n#include <string>\n",
            "100_steps": long_expression(100),
        }
        for title, text in written.items():
            (scratch / f"{title}.cu").write_text(text)
        sources = [*(scratch / f"{title}.cu" for title in written), EXAMPLES / "vec_add.cu", EXAMPLES / "cg.cu"]
        # The files take turns, so that a slow spell of the machine does not fall on one of them.
        rounds = [[build_time(entry, source, scratch) for source in sources] for _ in range(TRIES)]
    print("file,seconds")
    for source, times in zip(sources, zip(*rounds)):
        print(f"{source.stem},{min(times):.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
