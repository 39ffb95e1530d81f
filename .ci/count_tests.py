"""Prints `N passed, N failed, N skipped` for the testlog.json files named. Meson's own summary counts executables."""

import json
import sys
from collections import Counter
from pathlib import Path


def count_cases(test):
    counts = Counter()
    lines = test.get("stdout", "").splitlines()
    for line in lines:
        if line.startswith("not ok "):
            counts["failed"] += 1
        elif line.startswith("ok "):
            counts["skipped" if " # SKIP" in line else "passed"] += 1
    if test["result"] not in ("OK", "SKIP"):
        # A timeout or a crash can end an executable before it reports the case.
        counts["failed"] = max(counts["failed"], 1)
    elif not any(line.startswith("1..") for line in lines):
        # With no TAP plan, the whole test is one case.
        return Counter(["passed" if test["result"] == "OK" else "skipped"])
    return counts


logs = filter(Path.exists, map(Path, sys.argv[1:]))
tests = (json.loads(line) for log in logs for line in log.read_text().splitlines())
total = sum(map(count_cases, tests), Counter())
print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
