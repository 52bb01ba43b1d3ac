"""The library and its Python module as installed, and the manual's examples of them."""

import json
import os
import re
import subprocess
import sys
from collections import namedtuple

from support.programs import BIN, REPOSITORY, make, run

MANUAL = (REPOSITORY / "doc/dev/library.md").read_text()
Example = namedtuple("Example", "name source commands")


def install(*settings):
    return make("install-library", "install-header", "install-python",
                f"BUILD={os.path.relpath(BIN.parent, REPOSITORY)}", *settings)


def module_folder(prefix):
    return prefix / "lib/python{}.{}/site-packages".format(*sys.version_info)


def example(language):
    source, commands = re.search(f"```{language}\n(.*?)```\n\n```sh\n(.*?)```", MANUAL,
                                 re.DOTALL).groups()
    return Example(re.search(r"\w+\.(c|py)\b", commands)[0], source, commands)


def run_example(language, folder, trace, launcher=(), **environment):
    """Types the manual's commands in FOLDER."""
    name, source, commands = example(language)
    (folder / name).write_text(source)
    (folder / "slow.ctrace").write_bytes(trace.read_bytes())
    return subprocess.run([*map(str, launcher), "sh", "-ec", commands], cwd=folder, text=True,
                          capture_output=True, timeout=120,
                          env={"PATH": "/usr/bin:/usr/sbin", "PYTHONDONTWRITEBYTECODE": "1",
                               **environment})


def replayed(*arguments, status=0):
    result = run("cephtrace", "replay", "--format=jsonl", *arguments, status=status, text=False)
    return list(map(json.loads, result.stdout.splitlines()))


def example_output(language, trace, status=0):
    """What the example should print, worked out from replay."""
    done = [row for row in replayed(trace, status=status)
            if row.get("state") == "done" and row["latency_us"] is not None]
    if language == "c":
        return "".join(f"{row['latency_us']} us:" + "".join(
            " " + each["op"] for each in row.get("ops") or []) + "\n" for row in done)
    served = [row for row in done if row["type"] == "osd_op"]
    times = {osd: [row["latency_us"] for row in served if row["osd"] == osd]
             for osd in sorted({row["osd"] for row in served})}
    return "".join(f"osd.{osd}: {len(each)} ops, the slowest in {max(each)} us\n"
                   for osd, each in times.items())
