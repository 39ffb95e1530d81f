"""Runs clang-tidy on the given files, or on every source. Start it with `./dev lint`.

usage: lint.py BUILD_DIRECTORY [FILE... | --since COMMIT]

With --since, it takes the sources that differ from that commit, and those that include a header that does.
"""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".env"
LINT_ENVIRONMENT = ROOT / ".env-lint"
TARGET = f"{platform.machine()}-conda-linux-gnu"

HOST_FLAGS = [
    "-std=c++20",
    f"--target={TARGET}",
    f"--gcc-toolchain={ENVIRONMENT}",
    f"--sysroot={ENVIRONMENT / TARGET / 'sysroot'}",
    # The deep mode spends seconds on every function that touches a container or an assertion.
    *["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=10000"],
    *[f"-DWEFT_WITH_{library}" for library in ("CUBLAS", "CUSPARSE", "NCCL")],
    *[f"-idirafter{path}" for path in (*LINT_ENVIRONMENT.glob("targets/*/include"), LINT_ENVIRONMENT / "include")],
]
CUDA_FLAGS = [
    "-xcuda",
    "--cuda-host-only",
    "-nocudalib",
    "-fgpu-rdc",
    "-Wno-unknown-cuda-version",
    f"--cuda-path={next(ENVIRONMENT.glob('targets/*'))}",
]


def preprocessor_flags(entry):
    """The include paths and macros of a compile command; clang cannot read nvcc's other flags."""
    flags = []
    words = iter(shlex.split(entry["command"]))
    for word in words:
        if word.startswith("-D"):
            flags.append(word)
        for option in ("-I", "-isystem"):
            if word.startswith(option):
                path = word.removeprefix(option).removeprefix("=") or next(words)
                flags.append(option + os.path.normpath(Path(entry["directory"], path)))
    return flags


# A change to one of these can give any source a finding.
SETTINGS = {".clang-tidy", ".ci/lint.py", "environment.yml", "environment-lint.yml", "toolchain/precompiled.hpp"}


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


def files_like(*patterns):
    return [name for name in git("ls-files", "--cached", "--others", "--exclude-standard", *patterns) if (ROOT / name).exists()]


def all_sources():
    return files_like("*.cpp", "*.cu")


def sources_changed_since(commit):
    """An include stands for every file whose path ends in it, which can only take too many."""
    reached = {*git("diff", "--name-only", "--no-renames", commit), *git("ls-files", "--others", "--exclude-standard")}
    if reached & SETTINGS:
        return all_sources()
    includes = {
        name: re.findall(r'^\s*#\s*include\s*["<](?:\.\./)*(.+?)[">]', (ROOT / name).read_text(), re.MULTILINE)
        for name in files_like("*.cpp", "*.cu", "*.hpp", "*.cuh")
    }
    newest = set(reached)
    while newest:
        endings = {"/".join(parts[start:]) for parts in (name.split("/") for name in newest) for start in range(len(parts))}
        newest = {name for name, included in includes.items() if endings.intersection(included)} - reached
        reached |= newest
    return [name for name in all_sources() if name in reached]


def chosen_files(arguments):
    if arguments[:1] == ("--since",):
        return [ROOT / name for name in sources_changed_since(arguments[1])]
    return [Path(name).resolve() for name in arguments] or [ROOT / name for name in all_sources()]


def main(build, *arguments):
    files = chosen_files(arguments)
    print(f"Linting {len(files)} sources.", flush=True)
    if not files:
        return 0
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    built = {Path(entry["directory"], entry["file"]).resolve(): preprocessor_flags(entry) for entry in entries}
    # For a header, or a source that this build leaves out.
    every_flag = list(dict.fromkeys(flag for flags in built.values() for flag in flags))

    def precompiled(name, flags):
        header = Path(build, name + ".pch")
        system = [flag for flag in every_flag if flag.startswith("-isystem")]
        command = [LINT_ENVIRONMENT / "bin/clang++", *HOST_FLAGS, *flags, *system, "-w", "-S", "-Xclang", "-emit-pch"]
        subprocess.run([*command, ROOT / "toolchain/precompiled.hpp", "-o", header], check=True)
        return [*flags, "-Xclang", "-include-pch", "-Xclang", header]

    cuda, host = precompiled("cuda", CUDA_FLAGS), precompiled("host", ["-xc++"])

    def lint(file):
        language = cuda if file.suffix in (".cu", ".cuh") else host
        command = [LINT_ENVIRONMENT / "bin/clang-tidy", "--quiet", file, "--", *HOST_FLAGS, *language]
        start = time.monotonic()
        result = subprocess.run(command + built.get(file, every_flag), capture_output=True, text=True)
        clean = result.returncode == 0
        heading = f"{'clean ' if clean else 'FAILED'} {time.monotonic() - start:3.0f} s  {os.path.relpath(file)}\n"
        print(heading + ("" if clean else result.stdout + result.stderr), end="", flush=True)
        return clean

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lint, files))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
