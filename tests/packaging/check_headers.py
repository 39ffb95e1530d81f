#!/usr/bin/env python3
"""Checks that each public header compiles alone with no warning, and keeps to weft's rules for headers.

usage: check_headers.py BUILD_DIRECTORY [LIBRARY_THAT_IS_MISSING...]
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchain import Toolchain

ROOT = Path(__file__).resolve().parents[2]
FORBIDDEN = r"^\s*#\s*(define\s+(?!WEFT_)|include\s+(<range/|<doctest|\")).*"


def main(build, *missing):
    tools = Toolchain(build)
    host = [tools.cxx, *tools.flags(".cpp", "-I", "-isystem"), "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc++"]
    device = [tools.nvcc, *tools.flags(".cu", "-I", "-isystem", "-ccbin", "-gencode"), "--extended-lambda"]
    device += ["-Xcompiler=-Wall,-Wextra,-Werror", "-Werror=all-warnings", "-c", "-x=cu"]

    def problems(header):
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "alone")
            source.write_text(f'#include "{header}"\n')
            # The host compiler is far quicker, and nvcc gets the headers that hold device code.
            for command in (host, device):
                command = [*command, "-std=c++20", source, "-o", source.with_suffix(".o")]
                done = subprocess.run(command, cwd=tools.build, capture_output=True, text=True)
                if done.returncode == 0:
                    break
        broken = [match[0] for match in re.finditer(FORBIDDEN, header.read_text(), re.MULTILINE)]
        return [f"{header}: {cause}" for cause in broken + ([done.stderr] if done.returncode != 0 else [])]

    headers = [header for header in (*ROOT.glob("include/weft/*.hpp"), *ROOT.glob("*/include/weft/**/*.hpp")) if header.stem not in missing]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = [problem for some in pool.map(problems, headers) for problem in some]
    print(f"{len(headers)} headers")
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
