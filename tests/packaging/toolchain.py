"""What a Meson build directory of weft knows about its compilers."""

import json
import re
import shlex
import subprocess
from pathlib import Path


class Toolchain:
    def __init__(self, build):
        self.build = Path(build).resolve()
        compilers = self._read("meson-info/intro-compilers.json")["host"]
        self.cxx, self.nvcc = (compilers[language]["exelist"][-1] for language in ("cpp", "cuda"))
        self.version = self._read("meson-info/intro-projectinfo.json")["version"]
        self.machine_files = [f"--native-file={path}" for path in self.build.glob("toolchain.ini")]

    def _read(self, name):
        return json.loads((self.build / name).read_text())

    def flags(self, suffix, *prefixes):
        """The flags, starting with one of `prefixes`, for the library's sources with `suffix`. Paths count from `build`."""
        entries = (entry for entry in self._read("compile_commands.json") if entry["output"].startswith("libweft.a.p"))
        entry = next(entry for entry in entries if entry["file"].endswith(suffix))
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem=" if suffix == ".cu" else "-isystem"))
        return [word for word in words if word.startswith(prefixes)]

    def boost_directory(self):
        command = [self.cxx, *self.flags(".cpp", "-I", "-isystem"), "-M", "-xc++", "-"]
        listed = subprocess.check_output(command, input="#include <boost/version.hpp>", text=True, cwd=self.build)
        return (self.build / re.search(r"(\S*boost)/version.hpp", listed)[1]).resolve()

    def library_directories(self):
        """Where the shared CUDA runtime and C++ library are."""
        steps = subprocess.run([self.nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"], capture_output=True, text=True)
        standard = subprocess.check_output([self.cxx, "-print-file-name=libstdc++.so"], text=True).strip()
        toolkit = [Path(path) for path in re.findall(r'"-L([^"]+)"', steps.stderr) if not path.endswith("stubs")]
        return [*toolkit, Path(standard).resolve().parent]
