#!/usr/bin/env python3
"""Builds and runs tests/packaging/consumer outside the checkout, taking weft in one WAY.

usage: consume.py BUILD_DIRECTORY pkg_config|cmake|git|dist
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from shutil import copytree

from toolchain import Toolchain

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nfailed: {done.args}")
    return done.stdout


def install(tools):
    """Returns the library's directory. Of the headers that weft was built with, only Boost's stay in sight."""
    run("meson", "install", "-C", tools.build, "--no-rebuild", "--destdir", Path.cwd() / "installed")
    Path("visible").mkdir()
    Path("visible/boost").symlink_to(tools.boost_directory())
    os.environ["CPATH"] = os.environ["CMAKE_INCLUDE_PATH"] = str(Path("visible").resolve())
    return next(Path("installed").resolve().rglob("libweft.a")).parent


def with_pkg_config(tools):
    """A shared library, and a program that uses it, for nvcc's default architecture."""
    os.environ["PKG_CONFIG_PATH"] = str(install(tools) / "pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "weft").split()
    flags += ["-cudart=shared", "-Xcompiler=-Wall,-Wextra,-Werror", "-Werror=all-warnings", "-Wno-deprecated-gpu-targets"]
    flags += [f"-Xlinker=-rpath={path}" for path in (Path.cwd(), *tools.library_directories())]
    run(tools.nvcc, "-shared", "-Xcompiler=-fPIC", "doubling.cu", *flags, "-o", "libdoubling.so")
    Path("build").mkdir()
    run(tools.nvcc, "main.cu", "-L.", "-ldoubling", *flags, "-o", "build/consumer")


def with_cmake(tools):
    """Two files, as relocatable device code."""
    package = install(tools) / "cmake/weft"
    run("cmake", "-B", "build", "-G", "Ninja", f"-Dweft_DIR={package}", "-DCMAKE_CUDA_ARCHITECTURES=75-virtual")
    run("cmake", "--build", "build")


def as_subproject(tools, wrap):
    Path("subprojects").mkdir(exist_ok=True)
    Path("subprojects/weft.wrap").write_text(wrap + "[provide]\ndependency_names = weft, weft-host\n")
    run("meson", "setup", "build", "--force-fallback-for=weft", *tools.machine_files)
    run("ninja", "-C", "build", "-j", len(os.sched_getaffinity(0)))


def from_git(tools):
    as_subproject(tools, f"[wrap-git]\nurl = {ROOT.as_uri()}\nrevision = HEAD\n")


def from_archive(tools):
    run("meson", "dist", "-C", tools.build, "--no-tests", "--allow-dirty", "--formats=gztar")
    name = f"weft-{tools.version}"
    with tarfile.open(tools.build / f"meson-dist/{name}.tar.gz") as archive:
        archive.extractall("subprojects", filter="data")
    as_subproject(tools, f"[wrap-file]\ndirectory = {name}\n")


WAYS = {"pkg_config": with_pkg_config, "cmake": with_cmake, "git": from_git, "dist": from_archive}


def main(build, way):
    tools = Toolchain(build)
    os.environ.update(CXX=tools.cxx, CUDACXX=tools.nvcc, CUDAHOSTCXX=tools.cxx, NVCC_CCBIN=tools.cxx)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(copytree(ROOT / "tests/packaging/consumer", Path(scratch, "consumer")))
        WAYS[way](tools)
        output = run("build/consumer")
    print(output, end="")
    major, minor, patch = map(int, tools.version.split("."))
    result, plan = output.split("\n", 1)
    if not (result.startswith(f"weft {major * 10000 + minor * 100 + patch} on ") and result.endswith(": 1280")):
        sys.exit("expected the project's version, and 1280")
    if "is resident" not in plan or "PTX" in plan:
        sys.exit("expected a generated loop")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in WAYS:
        sys.exit(__doc__)
    main(*sys.argv[1:])
