"""The HTML report, in headless Chromium."""

import html
import json
import re
import subprocess

import pytest

from support.browser import chromium
from support.programs import run
from support.requests import FSID, host_of, report, request, trace_of, traffic
from support.traces import SECOND, START, finish, host_sample, make_trace

HOSTILE = "<script>document.title='x'</script><img src=//a/ onerror=alert(1)>\"'&amp;"
BEFORE = """<script>const faults = []; onerror = (message) => faults.push(message);
    addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
</script>"""
AFTER = """<script>addEventListener("load", () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((element) => element.textContent.trim());
    const width = (element) => element.getBoundingClientRect().width;
    const sorted = (title) => {
        all(".osds th").find((heading) => heading.textContent == title).firstChild.click();
        return texts(".osds td:first-child").map(Number);
    };
    document.body.textContent = JSON.stringify({
        faults, title: document.title, fetched: performance.getEntriesByType("resource").length,
        links: all("[src], [href]").map((element) => element.src ?? element.href),
        sections: all("section").map((section) => section.id || section.className),
        findings: texts(".finding h3"), text: document.body.innerText,
        overflows: document.documentElement.scrollWidth > innerWidth,
        heat: all(".heat g path").some((path) => width(path) > 500),
        stack: all(".stack div").map((bar) =>
            [...bar.children].reduce((sum, span) => sum + width(span), 0) / width(bar)),
        parts: all(".waterfalls details[open] tr.part").map((row) => [
            row.cells[0].firstChild.data.trim(),
            width(row.querySelector("i")) / width(row.cells[2])]),
        marked: texts(".osds .marked td:first-child"),
        orders: [sorted("mean"), sorted("mean"), sorted("osd")],
    });
});</script>"""
CHARTS = """<script>addEventListener("load", () => {
    const section = document.querySelector(".cause-charts");
    const all = (selector, within = section) => [...within.querySelectorAll(selector)];
    const box = (element) => element.getBoundingClientRect();
    const style = getComputedStyle;
    // Points along a line, as the page shows them.
    const points = (path) => Array.from({ length: 800 }, (_, i) => {
        const point = path.getPointAtLength(path.getTotalLength() * (i + 0.5) / 800)
            .matrixTransform(path.getScreenCTM());
        return [point.x, point.y];
    });
    document.body.textContent = JSON.stringify({
        faults, title: section.querySelector("h2").textContent,
        key: all(".key span").map((span) => span.textContent),
        card: style(section).backgroundColor,
        overflows: document.documentElement.scrollWidth > innerWidth,
        folded: all("#findings details h3", document).map((heading) => heading.textContent),
        ticks: all(".tick").map((tick) => [tick.nextSibling.textContent, box(tick).x]),
        charts: all(".chart").map((chart) => ({
            name: chart.querySelector(".name").textContent,
            period: [box(chart.querySelector(".period")).left,
                     box(chart.querySelector(".period")).right],
            shade: style(chart.querySelector(".period")).fill,
            scale: all(".rule", chart).map((rule) => [rule.nextSibling.textContent, box(rule).y]),
            lines: all(".line", chart).map((path) => ({
                label: path.textContent, colour: style(path).stroke,
                width: parseFloat(style(path).strokeWidth), points: points(path) })),
        })),
    });
});</script>"""
THROTTLED, UNSAMPLED = range(4, 8), 9  # seconds of 12


def page_of(trace):
    return run("cephtrace", "report", "--format=html", trace).stdout


def view(folder, trace, script, *flags):
    """What SCRIPT finds in the page of TRACE."""
    (folder / "page.html").write_text(
        page_of(trace).replace("<title>", BEFORE + "<title>", 1) + script)
    dom = subprocess.run(chromium(folder, *flags, "--dump-dom", (folder / "page.html").as_uri()),
                         capture_output=True, text=True, check=True, timeout=300).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


@pytest.fixture(scope="module")
def viewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    trace = trace_of(folder, traffic(slow={4: {"store": 20_000}}) + request(
        1, (0, 4, 1), slow={4: {"store": 90_000}}, client=7, name=HOSTILE, comm=HOSTILE,
        host=HOSTILE, delays={HOSTILE: 90_000}))
    return view(folder, trace, AFTER), report(trace)


def test_it_needs_nothing_else_and_runs_no_name(viewed):
    page, _ = viewed
    assert (page["faults"], page["fetched"], page["links"]) == ([], 0, ["data:,"])
    assert page["title"] == "cephtrace report" and page["text"].count(HOSTILE) >= 3


def test_findings_come_first_and_the_pictures_are_drawn(viewed):
    page, found = viewed
    assert list(dict.fromkeys(page["sections"]))[:7] == [
        "findings", "cause-charts", "heat-map", "stages", "osds", "hosts", "waterfalls"]
    assert sorted(page["findings"]) == sorted(finding["headline"] for finding in found["findings"])
    assert page["findings"][0] == found["findings"][0]["headline"]
    assert page["heat"] and not page["overflows"] and page["marked"] == ["4"]
    assert page["stack"] == [pytest.approx(1, abs=0.01)] * 6
    assert page["parts"] == [[label, pytest.approx(share, abs=0.01)] for label, share in (
        ("client.7", 1), ("osd.0 op_w", 1), ("osd.4 subop_w", 0.5), ("osd.1 subop_w", 0.005))]


def test_the_table_of_osds_sorts_by_value(viewed):
    page, found = viewed
    means = {osd["osd"]: osd["mean_us"] for osd in found["osds"]}
    down, up, by_id = page["orders"]
    assert [means[osd] for osd in up] == [means[osd] for osd in down[::-1]]
    assert [means[osd] for osd in up] == sorted(means.values())
    assert by_id == [5, 4, 3, 2, 1, 0]


@pytest.fixture(scope="module", params=["light", "dark"])
def charted(request, tmp_path_factory):
    """The page of a trace in which a CPU quota adds 40 ms to osd.1's ops for four seconds."""
    folder = tmp_path_factory.mktemp("charts")
    rows = [line for second in range(12) for line in second_of_quota(second)]
    page = view(folder, make_trace(folder / "trace", *rows, finish(12)), CHARTS,
                f"--blink-settings=preferredColorScheme={int(request.param == 'light')}")
    assert (luminance(page["card"]) > 0.5) == (request.param == "light")
    return page


def second_of_quota(second):
    for osd in range(4) if second != UNSAMPLED else ():
        throttled = 9 * (osd == 1 and second in THROTTLED)
        yield host_sample(second, osd, {"cpu_periods": 10, "throttled_periods": throttled},
                          fsid=FSID, host=host_of(osd))
    for i in range(100):
        yield from request(100 * second + i + 1, [(i + place) % 4 for place in range(3)],
                           time=START + second * SECOND + 9000 * i,
                           slow={1: {"queue": 40_000 * (second in THROTTLED)}})


def luminance(colour):
    red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4
                        for part in re.findall(r"\d+", colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def second_at(page, x):
    """After START, which is at 09:41:07, by the labels of the time axis."""
    (first, left), *_, (last, right) = page["ticks"]
    return int(first[-2:]) - 7 + (x - left) / (right - left) * (int(last[-2:]) - int(first[-2:]))


def figure_in(page, chart, label, second):
    """What the line with LABEL shows in the middle of SECOND, by the labels of the scale."""
    (_, bottom), _, (top_label, top) = chart["scale"]
    line, = (line for line in chart["lines"] if line["label"].startswith(label))
    heights = [y for x, y in line["points"] if abs(second_at(page, x) - second - 0.5) < 0.4]
    if not heights:
        return None
    return (bottom - heights[0]) / (bottom - top) * float(re.match(r"[\d.]+", top_label)[0])


def test_the_evidence_shares_the_time_axis_of_the_latency(charted):
    latency, evidence, *_ = charted["charts"]
    assert "CPU quota" in charted["title"] and "throttled" in evidence["name"].lower()
    assert charted["faults"] == [] and not charted["overflows"]
    assert latency["scale"][-1][0].endswith(" ms") and evidence["scale"][-1][0] == "100%"
    for chart in charted["charts"]:
        assert [second_at(charted, x) for x in chart["period"]] == pytest.approx([4, 8], abs=0.05)
    for second in (0, 3, 4, 7, 8, 11):
        held = second in THROTTLED
        assert figure_in(charted, latency, "osd.1", second) == pytest.approx(1 + 40 * held, abs=1)
        assert figure_in(charted, evidence, "osd.1", second) == pytest.approx(90 * held, abs=1)
        assert figure_in(charted, latency, "osd.2", second) == pytest.approx(1, abs=1)
    assert figure_in(charted, evidence, "osd.1", UNSAMPLED) is None
    assert figure_in(charted, latency, "osd.1", UNSAMPLED) == pytest.approx(1, abs=1)


def test_the_suspect_stands_out_and_is_told_once(charted):
    assert charted["key"][0].startswith("osd.1") and "osd.1" not in charted["key"][1]
    assert [headline[:5] for headline in charted["folded"]] == ["osd.1"]
    for chart in charted["charts"]:
        *others, suspect = chart["lines"]
        assert suspect["label"].startswith("osd.1") and len(others) == 3
        for other in others:
            assert suspect["width"] > other["width"] and suspect["colour"] != other["colour"]
        for ground in charted["card"], chart["shade"]:
            assert contrast(suspect["colour"], ground) > 4.5
            assert contrast(others[0]["colour"], ground) > 2.5
