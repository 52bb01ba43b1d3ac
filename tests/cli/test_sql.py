"""The manual's SQL gives the figures of `report`."""

import pytest

from support.programs import GOLDEN
from support.sql import assert_queries_match_the_report
from support.traces import make_workload


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_queries_match_the_report(tmp_path, form):
    assert_queries_match_the_report(
        tmp_path, form, GOLDEN / "format-1/mds.ctrace", GOLDEN / "format-1/osd-delayed.ctrace",
        make_workload(tmp_path / "trace", "joined", 60_000, 2000))
