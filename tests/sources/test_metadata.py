import json
import time

import pytest

from gitvec.sources.metadata import Metadata, prose, read_manifest
from gitvec.sources.sentences import first_sentence


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", json.dumps({"name": "@owner/tool", "description": "Plays songs"})),
        ("composer.json", json.dumps({"name": "owner/tool", "description": "Plays songs"})),
        ("pyproject.toml", '[project]\nname = "tool"\ndescription = "Plays songs"'),
        ("Cargo.toml", '[package]\nname = "tool"\ndescription = "Plays songs"\nkeywords.workspace = true'),
        ("setup.py", "raise SystemExit\nsetup(name='tool', long_description='no', description='Plays songs')"),
        ("setup.py", "part = Extension(name='no')\nsetup(name='tool', description='Plays songs')"),
        (
            "setup.py",
            "class Upload(Command):\r\n    options = []\r\n\r\n    description = 'Publish the package'\r\n\r\n"
            "NAME = 'tool'\r\nDESCRIPTION = 'Plays songs'\r\nsetup(name=NAME, description=DESCRIPTION)",
        ),
        ("setup.cfg", "[metadata]\nname = tool\ndescription = Plays songs\n"),
        ("tool.gemspec", 's.name = "tool"\ns.summary = "Plays songs"'),
        ("PKG-INFO", "Name: tool\nSummary: Plays songs\n\nMore."),
        (
            "pom.xml",
            '\n<?xml version="1.0" encoding="ISO-8859-1"?><project xmlns="http://maven.apache.org/POM/4.0.0">'
            "<!-- <artifactId>no</artifactId> --><parent><artifactId>no</artifactId></parent>"
            "<profiles><profile><id>no</id><description>no</description></profile></profiles>"
            "<artifactId>tool</artifactId><description><![CDATA[Plays]]>\n s&#111;ngs</description></project>",
        ),
        ("pom.xml", "<project><artifactId>tool</artifactId><description>Plays songs</description><name>&oslash;<cut"),
        ("tool.nuspec", "<package><metadata><id>tool</id><description>Plays songs</description></metadata></package>"),
        ("setup.cfg", "[other]\nname = no\n[metadata]\nname: tool\ndescription =\n  Plays\n  songs\nurl = 100%\n"),
        ("setup.cfg", "[metadata]\nname = tool\nsummary = Plays songs\nkeywords = file: words.txt\n"),
    ],
)
def test_manifests_are_read_and_never_run(name, text):
    assert read_manifest(name, text)[0] == Metadata("tool", "Plays songs")


@pytest.mark.parametrize("text", ["", "[1]", "[" * 100_000, '{"name": 1, "keywords": 2}', '{"description": ["x"]}'])
def test_a_broken_manifest_says_nothing(text):
    assert read_manifest("package.json", text) == read_manifest("Cargo.toml", text) == (Metadata(), "")


def test_the_summary_passes_over_badges_and_headings():
    readme = (
        "Tool\n====\n[![Build](https://a/b.svg)](https://a/b)\n\n<b>Tool</b> plays *all* your [songs](x.md)\nat once."
    )
    assert first_sentence(prose(readme)) == "Tool plays all your songs at once."


def test_xml_entities_are_not_expanded():
    text = '<!DOCTYPE project [<!ENTITY a "many">]><project><description>&a;</description></project>'
    assert read_manifest("pom.xml", text)[0] == Metadata()


@pytest.mark.parametrize("name", ["pom.xml", "setup.cfg"])
@pytest.mark.parametrize(
    "text",
    ["<a>" * 60_000, "[metadata]\na" + " " * 200_000 + "b", "[metadata]\n" + "a\n" * 100_000],
    ids=["deep", "wide", "long"],
)
def test_no_manifest_makes_its_parser_crawl(name, text):
    start = time.process_time()
    assert read_manifest(name, text)[0] == Metadata()
    assert time.process_time() - start < 5
