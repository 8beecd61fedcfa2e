"""A version finds its tag in every usual style, and never another package's."""

import pytest

from gitvec.advisories.versions import parse_version
from gitvec.dependencies.upstream.tags import Tag, find_releases


def releases(package, version, tags, ecosystem="npm", repo="https://example.org/team/project"):
    tags = [Tag(name, name, time) for time, name in enumerate(tags.split())]
    found = find_releases(tags, ecosystem, package, repo, parse_version(version))
    return " ".join(release.tag.name for release in found if release.version >= parse_version(version))


@pytest.mark.parametrize(
    "tag",
    ["1.2", "v1.2.0", "V1.2", "rel_1_2", "rel/v1.2", "release-1.2.0", "log4j@1.2.0", "log4j-1.2", "LOG4J_1_2",
     "log4j/v1.2.0", "@scope/log4j@1.2.0", "log4j-parent-1.2", "1.2.0.Final", "r1-2-0", "packages/log4j/1.2"],
)  # fmt: skip
def test_styles(tag):
    assert releases("@scope/log4j", "1.2.0", f"v0_1_2 v1.2-rc1 other@1.2.0 {tag}") == tag


def test_the_order_of_versions():
    ordered = "0.9 1.0.dev1 1.0a2 1.0-alpha.10 1.0-M1 1.0rc1 1.0 1.0.post1 1.0.1 1.2 1.10 1!0.1".split()
    assert sorted(set(ordered), key=parse_version) == ordered
    assert parse_version("v2.0.0+incompatible") == parse_version("2.0-jre") == parse_version("2.0.0.RELEASE")
    assert parse_version("main") is parse_version("12ab3cd") is None


def test_a_monorepo_keeps_its_packages_apart():
    tags = "core@1.0.0 core-cli@1.1.0 v7.0.0 core@1.1.0 core-cli@2.0.0"
    assert releases("core", "1.0.0", tags) == "core@1.0.0 core@1.1.0"
    assert releases("core-cli", "1.0.0", tags) == "core-cli@1.1.0 core-cli@2.0.0"
    assert releases("core-web", "1.0.0", "core@1.0.0 core@1.1.0 cli@1.0.0") == ""


def test_a_change_of_style_is_followed_and_a_date_is_no_release():
    assert releases("lib", "1.0", "lib-1.0 lib-1.1 v1.2 20200131 v2.0") == "lib-1.0 lib-1.1 v1.2 v2.0"


def test_a_style_may_return_and_a_moving_tag_is_passed_over():
    assert releases("lib", "1.1", "lib-1.0 rel/1.1 lib-1.2") == "rel/1.1 lib-1.2"
    assert releases("lib", "2.0.0", "v2.0.0 v2.1.0 v2") == "v2.0.0 v2.1.0"


def test_a_module_has_the_tags_of_its_repository():
    assert releases("org.example:struts2-core", "2.5", "STRUTS_2_5 STRUTS_2_5_1", "Maven") == "STRUTS_2_5 STRUTS_2_5_1"


def test_go_modules():
    tags = "v1.0.0 api/v1.0.0 api/v2.0.0 v1.1.0"
    assert releases("example.org/team/project", "v1.0.0", tags, "Go") == "v1.0.0 v1.1.0"
    assert releases("example.org/team/project/api/v2", "v2.0.0", tags, "Go") == "api/v2.0.0"
    assert releases("example.org/vanity/api", "v1.0.0", tags, "Go") == "api/v1.0.0 api/v2.0.0"
