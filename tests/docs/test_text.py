"""The manual's links lead somewhere, and it covers the product."""

import inspect
import pkgutil
import re

import click
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from tests.docs.pages import PAGES, ROOT, each_page, prose, text


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def options(command):
    yield from (name for parameter in command.params for name in parameter.opts if name.startswith("--"))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from options(command.get_command(context, name))


@each_page
def test_links_lead_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


@each_page
def test_the_benchmarks_that_it_names_exist(page):
    named = re.findall(r"python (?:-m )?benchmarks[./](\w+)", text(page))
    assert set(named) <= {path.stem for path in (ROOT / "benchmarks").iterdir()}


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) <= {ROOT / link for link in links(readme)}


def test_every_option_is_documented():
    documented = set(re.findall(r"--[a-z][a-z-]*", "".join(map(text, ROOT.glob("docs/*.md")))))
    assert set(options(main)) - documented == set()


def test_every_public_name_is_in_the_reference():
    assert [name for name in offbeat.__all__ if f"`{name}`" not in text(ROOT / "docs/python.md")] == []


def documented():
    """Whatever the API reference shows."""
    return re.findall(r"^::: (\S+)", text(ROOT / "docs/api.md"), re.MULTILINE)


def test_the_api_reference_has_every_public_function_and_class():
    public = {getattr(offbeat, name) for name in offbeat.__all__}
    public |= {getattr(offbeat.metrics, name) for name in offbeat.metrics.__all__}
    assert set(filter(callable, public)) <= set(map(pkgutil.resolve_name, documented()))


@pytest.mark.parametrize("name", documented())
def test_a_public_name_has_an_example_and_describes_its_arguments(name):
    public = pkgutil.resolve_name(name)
    assert ">>>" in public.__doc__
    if inspect.isfunction(public):
        described = re.findall(r"^ +\**(\w+): ", public.__doc__, re.MULTILINE)
        assert set(inspect.signature(public).parameters) <= set(described)


def test_the_changelog_begins_with_this_version():
    assert re.search(r"^## (\S+)", text(ROOT / "CHANGELOG.md"), re.MULTILINE)[1] == offbeat.__version__


def test_getting_started_shows_the_demos_incidents(tmp_path):
    def incidents(table):  # start, length and kind: the figures' last digits may differ between machines
        return [re.split(r"\s{2,}", line)[:3] for line in table.splitlines() if line.startswith("2025-")]

    printed = CliRunner().invoke(main, ["demo", "--report", str(tmp_path / "demo.html")]).stdout
    assert incidents(text(ROOT / "docs/getting-started.md")) == incidents(printed) != []
