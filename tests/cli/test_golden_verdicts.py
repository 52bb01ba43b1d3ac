"""Recordings of real faults from `make faults`, each of which must get its true causes."""

import scoring
from support.programs import BIN, GOLDEN


def pytest_generate_tests(metafunc):
    metafunc.parametrize("truth_file", sorted(GOLDEN.glob("verdicts/*.json")),
                         ids=lambda file: file.stem)


def test_verdict(truth_file):
    verdict = scoring.judge_file(BIN / "cephtrace", truth_file)
    assert verdict.is_right and not verdict.is_wrong, "\n".join(scoring.table([verdict]))
