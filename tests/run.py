"""Runs the named suites, and ends with one line that counts their tests: `N passed, N failed`."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

REPOSITORY = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("BUILD", "build"))
LINTERS = ("lint-format", "lint-tidy", "lint-shell", "lint-python", "lint-types")
NEED_ROOT = ("lab", "live", "vm")


def lint():
    counts = Counter()
    for target in LINTERS:
        command = ["make", "--silent", "--keep-going", f"-j{os.cpu_count()}", f"BUILD={BUILD}",
                   "V=1", target]
        status = subprocess.run(command, env={**os.environ, "MAKEFLAGS": ""}).returncode
        counts["failed" if status else "passed"] += 1
        print(f"{target}: {'FAILED' if status else 'ok'}", flush=True)
    return counts


def unit():
    counts = Counter()
    for source in sorted(Path("tests/unit").glob("test_*.c")):
        result = subprocess.run([BUILD / "unit" / source.stem], text=True, errors="replace",
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        passed = len(re.findall(r"^\[       OK \]", result.stdout, re.MULTILINE))
        started = len(re.findall(r"^\[ RUN      \]", result.stdout, re.MULTILINE))
        # A sanitizer can fail a program whose tests all passed.
        failed = max(started - passed, int(result.returncode != 0 or not passed))
        print(result.stdout if failed else f"{source.stem}: {passed} ok", flush=True)
        counts.update(passed=passed, failed=failed)
    return counts


def pytest(suite):
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        status = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "--quiet", "-ra", f"--junit-xml={report}",
             f"tests/{suite}"], env={**os.environ, "CEPHTRACE_BIN": str(BUILD / "bin")}).returncode
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            marks = {child.tag for child in case}
            if marks & {"failure", "error"} or ("skipped" in marks and os.environ.get("CI")):
                counts["failed"] += 1
            else:
                counts["skipped" if "skipped" in marks else "passed"] += 1
    if status and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main(suites):
    os.chdir(REPOSITORY)
    if os.geteuid() != 0 and set(suites) & set(NEED_ROOT):
        sys.exit("These tests need root: run `sudo make test`, or `make check` for the others.")
    total = Counter()
    for suite in suites:
        print(f"\n== {suite}", flush=True)
        start = time.monotonic()
        total += {"lint": lint, "unit": unit}.get(suite, lambda: pytest(suite))()
        print(f"== {suite} took {time.monotonic() - start:.0f} s", flush=True)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"\n{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
