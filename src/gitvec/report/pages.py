"""Put a page together as one file, which may load nothing and run only its own scripts."""

import hashlib
import html
import re
from pathlib import Path
from urllib.parse import quote

from gitvec.report.encoding import encode

_ASSETS = Path(__file__).parent / "assets"
_IMPORTED = re.compile(r' from "gitvec/([\w/]+\.js)";$', re.MULTILINE)
_TEMPLATE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style nonce="{nonce}">{style}</style>
<script type="importmap" nonce="{nonce}">{import_map}</script>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{data}</script>
<script type="module" nonce="{nonce}">
import {{ {kind}Page }} from "gitvec/pages/{kind}.js";
{kind}Page(JSON.parse(document.getElementById("data").text));
</script>
</body>
</html>
"""


def page(title: str, kind: str, data: object) -> str:
    """Return a page that calls the function `KINDPage` of the module assets/pages/KIND.js with `data`."""
    text = encode(data).replace("<", "\\u003c")  # Nothing in the data can then end its element.
    # The same results give the same file, yet no text in them can contain the nonce, which is their hash.
    nonce = hashlib.sha256(encode([title, text]).encode()).hexdigest()
    reach = "'self'" if kind == "workbench" else "'none'"
    policy = f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src {reach}; "
    policy += "img-src data:; base-uri 'none'; form-action 'none'"
    return _TEMPLATE.format(
        title=html.escape(title),
        policy=policy,
        nonce=nonce,
        style="".join(sheet.read_text("utf-8") for sheet in sorted(_ASSETS.glob("*/*.css"))),
        import_map=encode({"imports": _embedded_modules(f"pages/{kind}.js")}),
        data=text,
        kind=kind,
    )


def _embedded_modules(entry: str) -> dict[str, str]:
    """Map a module and all that it imports to data URLs, so that the browser needs no other file."""
    urls, waiting = {}, [entry]
    while waiting:
        name = waiting.pop()
        if f"gitvec/{name}" not in urls:
            source = (_ASSETS / name).read_text("utf-8")
            urls[f"gitvec/{name}"] = "data:text/javascript," + quote(source, safe=" (),:;=[]{}/")
            waiting += _IMPORTED.findall(source)
    return urls
