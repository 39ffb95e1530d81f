#!/usr/bin/env python3
"""Gathers the C++ blocks of Markdown files into one program, which calls each block's `main`.

A block that is a fragment follows a comment `<!-- in: CODE -->`, in which `@` stands for it. There the
namespace `previous` holds the block before.

usage: extract_snippets.py OUTPUT MARKDOWN...
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"(?:<!-- in: (?P<context>(?:(?!-->).)*)-->\s*)?```cpp\n(?P<code>.*?)```", re.DOTALL)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def main(output, *pages):
    includes = {f"#include <{header}>" for header in ("weft/weft.hpp", "chrono", "cstdio")}
    parts, calls = [], []
    for page in map(Path, pages):
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start("code")) + 1
            code = (block["context"] or "@").replace("@", f'\n#line {line} "{page.name}"\n{block["code"]}')
            needs = re.search(r"<weft/(cublas|cusparse)\.hpp>", code)
            guard = f"#if {'defined(WEFT_WITH_' + needs[1].upper() + ')' if needs else 1}\n{{}}\n#endif".format
            includes.update(guard(include) for include in INCLUDE.findall(code))
            name = f"snippet_{len(parts)}"
            alias = f"namespace previous = snippet_{len(parts) - 1};" if "previous::" in code else ""
            parts.append(guard(f"namespace {name} {{\n{alias}using namespace weft;\n{INCLUDE.sub('', code)}\n}}"))
            if "int main()" in code:
                # Only the real main may end without a return.
                parts[-1] = parts[-1].replace("int main()", "void run()")
                calls.append(f"{name}::run();")
    Path(output).write_text("\n".join([*sorted(includes), *parts, "int main() {", *calls, "}\n"]))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
