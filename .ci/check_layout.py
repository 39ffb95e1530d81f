#!/usr/bin/env python3
"""Checks that the library's includes point one way, and that none of its folders has grown too large."""

import re
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 25

# A folder may include itself and those before it. `include/weft/PART/` counts as the folder PART.
ORDER = """
    dsl/core dsl/syntax dsl/function dsl/scalar dsl/data dsl/steps dsl/tiles dsl/control dsl/flow
    algorithms
    lowering/options lowering/snippets lowering/ir lowering/analysis lowering/build lowering/passes lowering/codegen
    lowering/ptx lowering/plan lowering/graph lowering/report
    runtime/public runtime/core runtime/cuda runtime/gpu runtime/cpu runtime/host_driven runtime/launch runtime/libraries
    umbrella
""".split()

FOLDERS = {
    r"(algorithms/|weft/algorithms).*": "algorithms",
    r"weft/lowering/options\.hpp": "lowering/options",
    r"lowering/plan\..pp": "lowering/plan",
    r"weft/(runtime/.*|cublas\.hpp|cusparse\.hpp)": "runtime/public",
    r"weft/\w+\.hpp": "umbrella",
    r"(?:weft/)?(\w+/\w+)/.*": r"\1",
}


def rank(name):
    """Of a file, given as an #include names it."""
    folder = next((found.expand(to) for pattern, to in FOLDERS.items() if (found := re.fullmatch(pattern, name))), None)
    if folder not in ORDER:
        sys.exit(f"{name} is in no known folder; add its folder to ORDER in .ci/check_layout.py")
    return ORDER.index(folder)


def problems():
    parts = ("include", "dsl", "lowering", "runtime", "algorithms")
    files = [file.relative_to(ROOT) for part in parts for file in (ROOT / part).rglob("*") if file.is_file()]
    for folder, count in Counter(file.parent for file in files).items():
        if count > MOST_FILES:
            yield f"{folder} holds {count} files, and {MOST_FILES} are allowed; split it by job"
    for file in (file for file in files if file.name != "meson.build"):
        own = rank(file.as_posix().split("include/")[-1])
        for name in re.findall(r'^#include [<"]((?:weft|dsl|lowering|runtime)/.*)[>"]', (ROOT / file).read_text(), re.MULTILINE):
            if rank(name) > own:
                yield f"{file} includes {name}, which is above it; move what they share to a lower folder"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
