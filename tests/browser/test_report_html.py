"""The HTML report, in headless Chromium."""

import html
import json
import re
import subprocess

import pytest

from support.browser import chromium
from support.programs import run
from support.requests import report, request, trace_of, traffic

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


def page_of(trace):
    return run("cephtrace", "report", "--format=html", trace).stdout


@pytest.fixture(scope="module")
def viewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    trace = trace_of(folder, traffic(slow={4: {"store": 20_000}}) + request(
        1, (0, 4, 1), slow={4: {"store": 90_000}}, client=7, name=HOSTILE, comm=HOSTILE,
        host=HOSTILE, delays={HOSTILE: 90_000}))
    (folder / "page.html").write_text(page_of(trace).replace("<title>", BEFORE + "<title>") + AFTER)
    dom = subprocess.run(chromium(folder, "--dump-dom", (folder / "page.html").as_uri()),
                         capture_output=True, text=True, check=True, timeout=300).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1])), report(trace)


def test_it_needs_nothing_else_and_runs_no_name(viewed):
    page, _ = viewed
    assert (page["faults"], page["fetched"], page["links"]) == ([], 0, ["data:,"])
    assert page["title"] == "cephtrace report" and page["text"].count(HOSTILE) >= 3


def test_findings_come_first_and_the_pictures_are_drawn(viewed):
    page, found = viewed
    assert list(dict.fromkeys(page["sections"]))[:6] == [
        "findings", "heat-map", "stages", "osds", "hosts", "waterfalls"]
    assert page["findings"] == [finding["headline"] for finding in found["findings"]]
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
