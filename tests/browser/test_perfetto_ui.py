"""An exported timeline, in Perfetto's UI."""

from support.perfetto_ui import assert_perfetto_agrees
from support.programs import GOLDEN, run
from support.requests import request, trace_of, traffic
from support.traces import SECOND


def test_perfettos_ui_shows_what_the_timeline_means(tmp_path):
    trace = trace_of(tmp_path, traffic(300, slow={1: {"store": 20_000}}, skew={0: -SECOND}) +
                     request(1, (0, 4, 1), client=7, name='<b>"\\', host="</script>é"))
    timeline = run("cephtrace", "export", "--format", "perfetto", trace,
                   *sorted(GOLDEN.glob("format-*/*.ctrace"))).stdout
    assert_perfetto_agrees(tmp_path, timeline)
