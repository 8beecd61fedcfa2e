"""Each lock format gives its dependencies, their lines and their origins."""

import json

import pytest
from projects import write

import gitvec
from gitvec import Skip
from gitvec.dependencies import privacy
from gitvec.dependencies.ecosystems import ECOSYSTEMS

SHA = "0123456789abcdef0123456789abcdef01234567"
GIT = "https://git.example.org/team/tool.git"
OWN = "https://index.example.org"
PUBLIC = "https://files.default.example.org"
LIBRARY_HOSTS = privacy.default_hosts


@pytest.fixture(autouse=True)
def example_default(monkeypatch):
    monkeypatch.setattr(privacy, "default_hosts", lambda _: {"default.example.org"})


def outcome(dependency):
    if dependency.skipped:
        return next(filter(dependency.skipped.startswith, Skip)).name
    reason = privacy.why_withheld(dependency) or ""
    withheld = "".join(f"{skip.name.lower()} " for skip in Skip if reason.startswith(skip))
    return f"{'git ' if dependency.from_git else withheld}{dependency.pin}"


def pretty(document):
    return json.dumps(document, indent=2)


def pom(body):
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0">\n<modelVersion>4.0.0</modelVersion>\n{body}</project>'


def artifact(name, version=None, group="org.example"):
    version = f"<version>{version}</version>" if version else ""
    return f"<dependency><groupId>{group}</groupId>\n<artifactId>{name}</artifactId>{version}</dependency>\n"


FOUR = {"plain": "1.2.3", "secret": "private 2.0", "tool": f"git {SHA}", "mine": "LOCAL"}
BY_ADDRESS = FOUR | {"secret": "undecided 2.0"}
NPM = {"@scope/plain": "1.2.3", "secret": "undecided 2.0.0", "tool": f"git {SHA}", "mine": "LOCAL"}
SBOM = {"org.example:plain": "1.2.3", "@scope/secret": "private 2.0", "zlib": "UNSUPPORTED", "blob": "UNRESOLVED"}
PURLS = {
    "plain": "pkg:maven/org.example/plain@1.2.3",
    "secret": "pkg:npm/%40scope/secret@2.0?repository_url=index.example.org",
    "zlib": "pkg:deb/zlib@1.3",
    "blob": "",
}
CASES = {
    "requirements.txt": (
        f"# tools\nplain[extra]==1.2.3 ; python_version > '3' \\\n  --hash=sha256:00\nloose>=1\nstar==1.*\n"
        f"tool @ git+{GIT}@{SHA}\n-e git+{GIT}#egg=branch\n-e ./mine\n--require-hashes\n",
        {"plain": "1.2.3", "loose": "UNPINNED", "star": "UNPINNED", "tool": f"git {SHA}", "branch": "UNPINNED",
         "./mine": "LOCAL"},
    ),
    "poetry.lock": (
        f'[[package]]\nname = "plain"\nversion = "1.2.3"\npython-versions = "*"\n'
        f'[[package]]\nname = "secret"\nversion = "2.0"\n[package.source]\ntype = "legacy"\nurl = "{OWN}"\n'
        f'[[package]]\nname = "tool"\nversion = "1"\n[package.source]\ntype = "git"\nurl = "{GIT}"\n'
        f'reference = "main"\nresolved_reference = "{SHA}"\n'
        f'[[package]]\nname = "mine"\nversion = "1"\n[package.source]\ntype = "directory"\nurl = "../mine"\n',
        FOUR,
    ),
    "uv.lock": (
        f'version = 1\n[[package]]\nname = "plain"\nversion = "1.2.3"\nsource = {{ registry = "{PUBLIC}" }}\n'
        f'[[package]]\nname = "secret"\nversion = "2.0"\nsource = {{ registry = "{OWN}" }}\n'
        f'[[package]]\nname = "tool"\nversion = "1"\nsource = {{ git = "{GIT}?rev=main#{SHA}" }}\n'
        f'[[package]]\nname = "mine"\nsource = {{ editable = "." }}\n',
        FOUR,
    ),
    "pylock.toml": (
        f'lock-version = "1.0"\n[[packages]]\nname = "plain"\nversion = "1.2.3"\n'
        f'[[packages]]\nname = "secret"\nversion = "2.0"\nwheels = [{{url = "{OWN}/s.whl"}}]\n'
        f'[[packages]]\nname = "tool"\nvcs = {{type = "git", url = "{GIT}", commit-id = "{SHA}"}}\n'
        f'[[packages]]\nname = "mine"\ndirectory = {{path = "."}}\n',
        BY_ADDRESS,
    ),
    "Cargo.lock": (
        f'[[package]]\nname = "plain"\nversion = "1.2.3"\nsource = "sparse+{PUBLIC}/"\n'
        f'[[package]]\nname = "secret"\nversion = "2.0"\nsource = "registry+{OWN}"\n'
        f'[[package]]\nname = "tool"\nversion = "1.0.0"\nsource = "git+{GIT}?branch=main#{SHA}"\n'
        f'[[package]]\nname = "mine"\nversion = "0.1.0"\n',
        BY_ADDRESS,
    ),
    "package-lock.json": (
        pretty({"lockfileVersion": 3, "packages": {
            "": {"name": "app"},
            "node_modules/a/node_modules/@scope/plain": {"version": "1.2.3", "resolved": f"{PUBLIC}/p.tgz"},
            "node_modules/secret": {"version": "2.0.0", "resolved": f"{OWN}/s.tgz"},
            "node_modules/tool": {"version": "1.0.0", "resolved": f"git+{GIT}#{SHA}"},
            "node_modules/mine": {"resolved": "packages/mine", "link": True},
        }}),
        NPM,
    ),
    "npm-shrinkwrap.json": (
        pretty({"lockfileVersion": 1, "dependencies": {
            "secret": {"version": "2.0.0", "resolved": f"{OWN}/s.tgz", "dependencies": {
                "@scope/plain": {"version": "1.2.3"},
            }},
            "tool": {"version": f"git+{GIT}#{SHA}"},
            "mine": {"version": "file:../mine"},
        }}),
        NPM,
    ),
    "pnpm-lock.yaml": (
        f"lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      mine:\n        version: link:../mine\n"
        f"packages:\n  '@scope/plain@1.2.3':\n    resolution: {{integrity: x}}\n"
        f"  secret@2.0.0:\n    resolution: {{tarball: '{OWN}/s.tgz'}}\n"
        f"  tool@git+{GIT}#{SHA}:\n    resolution: {{type: git, repo: '{GIT}', commit: {SHA}}}\n    version: 1.0.0\n",
        NPM,
    ),
    "old/pnpm-lock.yaml": (
        "lockfileVersion: 5.4\npackages:\n  /@scope/five/1.2.3_peer@2.0.0:\n    dev: true\n"
        "  /six@2.0.0(peer@1.0.0):\n    dev: true\n",
        {"@scope/five": "1.2.3", "six": "2.0.0"},
    ),
    "yarn.lock": (
        f'# yarn lockfile v1\n\n"@scope/plain@^1", "@scope/plain@^1.2":\n  version "1.2.3"\n'
        f'  dependencies:\n    version "9"\n\nsecret@2:\n  version "2.0.0"\n  resolved "{OWN}/s.tgz#00"\n\n'
        f'"tool@git+{GIT}":\n  version "1.0.0"\n  resolved "git+{GIT}#{SHA}"\n\n"mine@file:mine":\n  version "1.0.0"\n',
        NPM,
    ),
    "berry/yarn.lock": (
        f'__metadata:\n  version: 8\n\n"@scope/plain@npm:^1":\n  version: 1.2.3\n'
        f'  resolution: "@scope/plain@npm:1.2.3"\n\n"secret@npm:2":\n  version: 2.0.0\n'
        f'  resolution: "secret@npm:2.0.0::__archiveUrl=https%3A%2F%2Findex.example.org%2Fs.tgz"\n\n'
        f'"tool@{GIT}":\n  version: 1.0.0\n  resolution: "tool@{GIT}#commit={SHA}"\n\n'
        f'"mine@workspace:.":\n  version: 0.0.0-use.local\n  resolution: "mine@workspace:."\n',
        NPM,
    ),
    "go.mod": (
        "module example.org/app\n\nrequire example.org/plain v1.2.3 // indirect\nrequire (\n"
        "\tcorp.example.org/team/secret v2.0.0\n\texample.org/old v1.0.0\n\texample.org/mine v0.0.0\n)\n"
        "replace example.org/old => example.org/fork v1.0.1\nreplace (\n\texample.org/mine v0.0.0 => ../mine\n)\n",
        {"example.org/plain": "v1.2.3", "corp.example.org/team/secret": "private v2.0.0", "example.org/fork": "v1.0.1",
         "example.org/mine": "LOCAL"},
    ),
    "Gemfile.lock": (
        f"GIT\n  remote: {GIT}\n  revision: {SHA}\n  specs:\n    tool (1.0)\n\nPATH\n  remote: .\n  specs:\n"
        f"    mine (1.0)\n\nGEM\n  remote: {PUBLIC}/\n  specs:\n    plain (1.2.3-x86_64-linux)\n"
        f"      other (>= 1)\n\nGEM\n  remote: {OWN}\n  specs:\n    secret (2.0)\n\nDEPENDENCIES\n  plain (~> 1)\n",
        FOUR,
    ),
    "composer.lock": (
        pretty({"packages": [
            {"name": "plain", "version": "1.2.3", "notification-url": PUBLIC,
             "source": {"type": "git", "url": GIT, "reference": SHA}},
            {"name": "secret", "version": "2.0", "notification-url": OWN},
            {"name": "tool", "version": "dev-main", "source": {"type": "git", "url": GIT, "reference": SHA}},
        ], "packages-dev": [{"name": "mine", "version": "1", "dist": {"type": "path", "url": "mine"}}]}),
        BY_ADDRESS,
    ),
    "pom.xml": (
        pom("<groupId>org.app</groupId><version>1</version><properties><v>1.${minor}</v><minor>2</minor></properties>"
            f"<dependencies>{artifact('plain', '${v}')}{artifact('range', '[1,2)')}{artifact('inherited')}"
            f"{artifact('mine', '${project.version}', 'org.app')}</dependencies>"),
        {"org.example:plain": "1.2", "org.example:range": "UNPINNED", "org.example:inherited": "UNRESOLVED",
         "org.app:mine": "LOCAL"},
    ),
    "gradle.lockfile": (
        "# This is a Gradle generated file\norg.example:plain:1.2.3=runtimeClasspath\nempty=\n",
        {"org.example:plain": "1.2.3"},
    ),
    "packages.lock.json": (
        pretty({"dependencies": {"net8.0": {
            "Plain": {"type": "Direct", "resolved": "1.2.3", "contentHash": "x"}, "Mine": {"type": "Project"},
        }}}),
        {"Plain": "1.2.3", "Mine": "LOCAL"},
    ),
    "bom.json": (
        pretty({"bomFormat": "CycloneDX", "components": [{"name": "a.c", "type": "file", "components": [
            {"name": name, "purl": purl} for name, purl in PURLS.items()
        ]}]}),
        SBOM,
    ),
    "app.cdx.xml": (
        '<bom xmlns="http://cyclonedx.org/schema/bom/1.6"><components>\n'
        + "".join(f"<component><name>{name}</name><purl>{purl}</purl></component>\n" for name, purl in PURLS.items())
        + "</components></bom>",
        SBOM,
    ),
    "app.spdx.json": (
        pretty({"spdxVersion": "SPDX-2.3", "packages": [
            {"name": name, "externalRefs": [{"referenceType": "purl", "referenceLocator": purl}]}
            for name, purl in PURLS.items()
        ]}),
        SBOM,
    ),
    "three.spdx.json": (
        pretty({"@context": "https://spdx.org/rdf/3.0.1/spdx-context.jsonld", "@graph": [
            {"type": "software_Package", "name": name, "software_packageUrl": purl} for name, purl in PURLS.items()
        ]}),
        SBOM,
    ),
    "app.spdx": (
        "SPDXVersion: SPDX-2.3\n"
        + "".join(f"PackageName: {name}\nExternalRef: PACKAGE-MANAGER purl {purl}\n" for name, purl in PURLS.items()),
        SBOM,
    ),
}  # fmt: skip


def read(path):
    return {dependency.name: outcome(dependency) for dependency in gitvec.read_dependencies([path])}


@pytest.mark.parametrize("name", CASES)
def test_a_format(name, tmp_path, monkeypatch):
    monkeypatch.setenv("GOPRIVATE", "other.example.org,*.example.org/team")
    text, expected = CASES[name]
    assert read(write(tmp_path / "project", {name: text})) == expected
    for dependency in gitvec.read_dependencies([tmp_path / "project"]):
        assert dependency.name.rpartition(":")[2].rpartition("/")[2] in text.split("\n")[dependency.line - 1]
    (tmp_path / "renamed.old").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert read(tmp_path / "renamed.old") == expected


@pytest.mark.parametrize("name", [name for name in CASES if name not in ("requirements.txt", "bom.json", "app.spdx")])
def test_a_damaged_file_is_named(name, tmp_path):
    write(tmp_path, {name: "[{<not what it should be"})
    with pytest.raises(gitvec.GitvecError, match="is not a valid"):
        read(tmp_path)
    write(tmp_path, {"requirements.txt": "plain==1"})
    assert read(tmp_path) == {"plain": "1", str(tmp_path / name): "FAILED"}


def test_a_search_passes_over_other_projects(tmp_path):
    files = {f"{folder}/requirements.txt": f"{folder.strip('.')}==1" for folder in ("api", "vendor", ".hidden", "env")}
    assert read(write(tmp_path, files | {"env/pyvenv.cfg": "", "bom.xml": pom("")})) == {"api": "1"}
    (tmp_path / "empty").mkdir()
    with pytest.raises(gitvec.GitvecError, match="holds no lock file"):
        read(tmp_path / "empty")


def test_an_index_covers_included_files_and_other_locks(tmp_path):
    files = {"requirements.txt": "-r base.pip\na==1", "base.pip": f"--extra-index-url {OWN}\n-r requirements.txt\nb==2"}
    write(tmp_path, files | {"other/requirements.txt": "A==3\nc==4"})
    assert read(tmp_path) == {"a": "private 1", "b": "private 2", "A": "private 3", "c": "4"}


def test_an_include_cannot_leave_the_work_tree(repo, tmp_path):
    write(tmp_path, {"token": "hunter2"})
    repo.commit({"requirements.txt": "-r ../token"})
    assert read(repo) == {"../token": "FAILED"}


@pytest.mark.parametrize(
    "settings",
    [
        {".npmrc": f"@scope:registry={OWN}"},
        {".yarnrc": f'"@scope:registry" "{OWN}"'},
        {".yarnrc.yml": f"npmScopes:\n  scope:\n    npmRegistryServer: {OWN}"},
    ],
)
def test_a_scoped_registry_is_private(settings, tmp_path):
    write(tmp_path, settings | {"app/yarn.lock": '"@scope/a@1":\n  version "1.0.0"\nb@1:\n  version "1.0.0"\n'})
    assert read(tmp_path / "app") == {"@scope/a": "private 1.0.0", "b": "1.0.0"}


@pytest.mark.parametrize(
    ("lock", "settings"),
    [
        ("gradle.lockfile", {"build.gradle": f'repositories {{ maven {{ url = uri("{OWN}") }} }}'}),
        ("packages.lock.json", {"nuget.config": f'<c><packageSources><add value="{OWN}"/></packageSources></c>'}),
    ],
)
def test_a_feed_of_its_own_is_private(lock, settings, tmp_path):
    assert "private 1.2.3" in read(write(tmp_path, settings | {lock: CASES[lock][0]})).values()


def test_the_library_knows_a_default_repository_of_each_ecosystem():
    assert all(map(LIBRARY_HOSTS, ECOSYSTEMS))
    assert not LIBRARY_HOSTS("generic")


def test_a_host_that_only_resembles_the_default_is_not_public():
    hosts = ["notdefault.example.org", "default.example.org.example.net"]
    assert privacy.own_index("npm", [PUBLIC, *hosts, f"{PUBLIC}@example.net"]).split() == [*hosts, "example.net"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["undecided 1", "undecided 1", "undecided 1"]),
        ({"Cargo.toml": '[dependencies]\na = "1"'}, ["1", "1", "private 1"]),
        ({"Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
          "crates/app/Cargo.toml": '[target.x.dev-dependencies]\nc = {package = "a"}'}, ["1", "1", "private 1"]),
        ({"Cargo.toml": '[dependencies]\nc = {registry = "ours"}'}, ["undecided 1", "undecided 1", "private 1"]),
        ({".cargo/config.toml": f'[registries.ours]\nindex = "{OWN}/ours"'},
         ["undecided 1", "undecided 1", "private 1"]),
        ({"Cargo.toml": '[dependencies]\na = "1"\nc = "1"'}, ["undecided 1"] * 3),
        ({"Cargo.toml": '[dependencies]\nc = "1"\n[patch.crates-io]\nc = {registry = "ours"}'}, ["undecided 1"] * 3),
    ],
)  # fmt: skip
def test_cargos_manifests_tell_the_default_registry(files, expected, tmp_path):
    lock = '[[package]]\nname = "app"\n' + "".join(
        f'[[package]]\nname = "{name}"\nversion = "1"\nsource = "registry+{OWN}/{index}"\n'
        for name, index in (("a", "all"), ("b", "all"), ("c", "ours"))
    )
    assert list(read(write(tmp_path, files | {"Cargo.lock": lock})).values()) == ["LOCAL", *expected]


def test_a_repository_in_composer_json_is_private(tmp_path):
    manifest = pretty({"repositories": {"ours": {"type": "composer", "url": OWN}, "other": False}})
    assert read(write(tmp_path, {"composer.json": manifest, "composer.lock": CASES["composer.lock"][0]})) == FOUR


def test_a_pom_takes_versions_from_its_parent(tmp_path):
    managed = f"<dependencyManagement><dependencies>{artifact('a', '${v}')}</dependencies></dependencyManagement>"
    parent = pom(f"<artifactId>top</artifactId><properties><v>1</v></properties>{managed}")
    own = f"<properties><v>2</v></properties><dependencies>{artifact('a')}</dependencies>"
    write(tmp_path, {"pom.xml": parent, "child/pom.xml": pom(f"<parent><artifactId>top</artifactId></parent>{own}")})
    assert read(tmp_path) == {"org.example:a": "2"}


def test_installed_environments(tmp_path):
    site = ".venv/lib/python3.11/site-packages"
    manifest = {"name": "@scope/b", "version": "2.0.0", "repository": {"url": GIT, "directory": "packages/b"}}
    write(tmp_path, {
        ".venv/pyvenv.cfg": "",
        f"{site}/a-1.dist-info/METADATA": f"Name: a\nVersion: 1.0\nProject-URL: Source Code, {GIT}\n\nText",
        f"{site}/mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        f"{site}/mine-1.dist-info/direct_url.json": '{"url": "file:///mine", "dir_info": {}}',
        "node_modules/c/package.json": '{"name": "c", "version": "3.0.0", "private": true}',
        "node_modules/c/node_modules/@scope/b/package.json": json.dumps(manifest),
    })  # fmt: skip
    assert read(tmp_path) == {"a": "1.0", "mine": "LOCAL", "@scope/b": "2.0.0", "c": "private 3.0.0"}
    found = {it.name: (it.repo, it.folder) for it in gitvec.read_dependencies([tmp_path / ".venv", tmp_path])}
    assert (found["a"], found["@scope/b"]) == ((GIT, None), (GIT, "packages/b"))
