"""Put a page together as one file, which may load nothing and run only its own script."""

import base64
import hashlib
import html
from pathlib import Path

from gitvec.report.encoding import encode

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = {
    "records": ("records",),
    "review": ("timeline", "diff", "review"),
    "atlas": ("map", "charts", "atlas"),
    "workbench": ("timeline", "diff", "review", "map", "charts", "atlas", "scans", "search", "workbench"),
}
_TEMPLATE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def page(title: str, kind: str, data: object) -> str:
    style = (_ASSETS / "page.css").read_text("utf-8")
    sources = [(_ASSETS / f"{name}.js").read_text("utf-8") for name in ("dom", *_SCRIPTS[kind])]
    script = "\n".join(['"use strict";', *sources, f"{kind}Page(JSON.parse(document.getElementById('data').text));"])
    reach = "'self'" if kind == "workbench" else "'none'"
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; connect-src {reach}; "
    policy += "img-src data:; base-uri 'none'; form-action 'none'"
    text = encode(data).replace("<", "\\u003c")  # Nothing in the data can then end its element.
    return _TEMPLATE.format(title=html.escape(title), policy=policy, style=style, script=script, data=text)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
