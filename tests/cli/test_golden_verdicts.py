"""Recordings of real faults from `make faults`, each of which must get its true causes."""

import pytest

import scoring
from support.programs import BIN, GOLDEN, REPOSITORY, run


@pytest.mark.parametrize("truth_file", sorted(GOLDEN.glob("verdicts/*.json")),
                         ids=lambda file: file.stem)
def test_verdict(truth_file):
    verdict = scoring.judge_file(BIN / "cephtrace", truth_file)
    assert verdict.is_right and not verdict.is_wrong, "\n".join(scoring.table([verdict]))


@pytest.mark.parametrize("name", ["pg_unavailable_before", "cpu_quota", "disk_device_all",
                                  "unknown_messenger"])
def test_the_manual_shows_real_findings(name):
    text = run("cephtrace", "report", GOLDEN / f"verdicts/{name}.ctrace").stdout
    findings = text.split("\n\n")[0]
    assert f"```\n{findings}\n```" in (REPOSITORY / "doc/investigation.md").read_text()
