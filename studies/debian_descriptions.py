"""Varied descriptions of software, from Debian's package lists."""

import re
import zlib
from email.parser import HeaderParser

import gitvec

COUNT = 4000
NO_SOFTWARE = re.compile(r"-(doc|data|dbg|common|examples?|l10n\S*)$|^(fonts|task|linux|gcc|libreoffice|firefox)-")
PACKAGING = re.compile(r"^(python3?|ruby|node|php|librust|libghc|golang-\w+-\w+|r-cran)-|^lib|-(java|perl|dev)$")


def stanzas(path):
    return [HeaderParser().parsestr(text) for text in path.read_text().strip().split("\n\n")]


def descriptions(folder, studied):
    """Name, summary and first paragraphs of one package of each source, less the projects that a study scores.

    `folder` holds the unpacked lists `Packages` and `Translation-en`.
    """
    texts = {stanza["Package"]: stanza["Description-en"] for stanza in stanzas(folder / "Translation-en")}
    found, left_out = {}, set()
    for stanza in stanzas(folder / "Packages"):
        package = stanza["Package"]
        source, name = stanza.get("Source", package).split()[0], PACKAGING.sub("", package)
        if {
            source,
            name,
            f"py{name}",
            f"python-{name}",
            gitvec.project_name(stanza.get("Homepage", "").strip("/")),
        } & studied:
            left_out.add(source)
        if package in texts and not NO_SOFTWARE.search(package):
            summary, _, rest = re.sub(r"(?m)^ \.$", "", texts[package]).partition("\n")
            found.setdefault(source, f"{name}. {summary}. {' '.join(rest.split())}"[:600])
    chosen = sorted(found.keys() - left_out, key=lambda source: zlib.crc32(source.encode()))
    return [found[source] for source in chosen[:COUNT]]
