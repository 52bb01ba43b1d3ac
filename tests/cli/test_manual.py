"""What the README and the pages of doc/ point to is there."""

import re
import subprocess

import pytest

from support.programs import REPOSITORY, make, run

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "doc").rglob("*.md"))]
INSTALLED_FOLDERS = [REPOSITORY / "doc", REPOSITORY / "doc/dev"]
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", CODE_BLOCK.sub("", page.read_text()))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in links(page):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        assert page == PAGES[0] or target.parent in INSTALLED_FOLDERS, name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_pages_that_the_sources_name_are_there():
    """In messages, help texts, man pages and comments. A name without doc/ is relative to it."""
    folders = "bpf doc profiles schema symgen tests tracer".split()
    page_name = r"[\w/\\-]*\w\.md\b(#[\w-]+)?"
    found = subprocess.run(
        ["grep", "-rIoP", "--exclude=*.md", page_name, "Makefile", *folders],
        cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert "Makefile:doc/building.md" in found
    for line in found:
        name, _, anchor = line.partition(":")[2].replace("\\", "").partition("#")
        name = re.sub(r"^(share/doc/[\w-]+|doc)/", "", name)
        page = PAGES[0] if name == PAGES[0].name else REPOSITORY / "doc" / name
        assert page in PAGES, line
        assert not anchor or anchor in anchors(page), line


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {REPOSITORY / name for name, _ in links(PAGES[0])}


def test_make_has_every_target_that_is_named():
    command = re.compile(r"(?:`|^|sudo |&& )make ([a-z][a-z-]*)(?=`| +#| [A-Z]+=|$)", re.MULTILINE)
    named = {target for page in PAGES for target in command.findall(page.read_text())}
    rules = subprocess.run(["make", "--print-data-base", "--question", "clean"], cwd=REPOSITORY,
                           stdout=subprocess.PIPE, text=True).stdout
    assert "test" in named
    assert named <= set(re.findall(r"^([a-z-]+):", rules, re.MULTILINE))


@pytest.mark.parametrize("target", "image deb rpm profiles demo check test test-toolchains fuzz "
                         "bench soak".split())
def test_a_dry_run_does_nothing(target, tmp_path):
    assert make("--dry-run", target, f"BUILD={tmp_path}/build", "PYTHON=false").stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", "list doctor record replay report show export info "
                         "radostrace osdtrace kfstrace kerneltrace".split())
def test_each_command_has_help_with_an_example(command):
    text = run("cephtrace", "help", command).stdout
    assert text == run("cephtrace", command, "--help").stdout
    assert command in text.partition("\nExamples:\n")[2]
