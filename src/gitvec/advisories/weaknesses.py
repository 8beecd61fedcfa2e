"""The common kinds of weakness: how an advisory names each, and the words that its fixes tend to use."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Weakness(NamedTuple):
    numbers: tuple[int, ...]
    """Its CWE numbers. The first is the one that the detector reports."""
    phrases: str
    """A pattern for an advisory's lower-cased text."""
    fix_words: str
    """The most telling one comes first."""

    @property
    def name(self) -> str:
        return f"CWE-{self.numbers[0]}"

    @property
    def keyword(self) -> str:
        return self.fix_words.split()[0]


WEAKNESSES = (
    Weakness((79, 80, 116), r"\bxss\b|site.scripting|html injection",
             "xss escape sanitize html htmlspecialchars htmlentities encode purify"),
    Weakness((119, 120, 121, 122, 125, 129, 787, 788),
             r"buffer.(over|under)|out.of.bound|over-?read|(heap|stack).based|memory corruption|invalid (read|write)",
             "overflow bounds buffer overread overrun oob length size heap fuzz asan"),
    Weakness((400, 401, 674, 770, 772, 835, 1333),
             r"redos|regular expression|infinite|exhaust|consumption|memory leak|recursion|excessive",
             "dos redos limit max regex backtracking loop infinite leak recursion depth"),
    Weakness((862, 264, 269, 276, 284, 285, 639, 732, 863),
             r"authoriz|permission|access (control|restriction)|privilege",
             "permission access authorize privilege admin role acl forbidden denied owner"),
    Weakness((22, 23, 59, 61, 73), r"traversal|zip.?slip|symlink|symbolic link|(arbitrary|local) files?|file inclusion",
             "traversal lfi path directory symlink realpath canonical normalize basename outside"),
    Weakness((327, 203, 208, 295, 297, 310, 326, 330, 338, 347), r"certificate|timing|crypto|signature|random|\btls\b",
             "certificate constant timing random verify signature tls ssl cipher hostname"),
    Weakness((190, 189, 191, 369, 681), r"integer (over|under|sign)|divi\w+.by.zero|floating.point exc",
             "overflow integer underflow zero division negative unsigned"),
    Weakness((287, 306, 307, 384, 521, 613), r"authentication|session|brute.force|password",
             "authenticate login session password token credentials"),
    Weakness((89,), r"sql.injection|\bsqli\b", "sql injection escape quote intval prepare bind query"),
    Weakness((200, 209, 312, 522, 532), r"disclos|sensitive|expos|information leak",
             "leak disclose expose sensitive hide mask redact secret"),
    Weakness((78, 77, 88), r"(command|shell|argument) injection|arbitrary (os |shell )?commands?|metacharacter",
             "shell command injection escape quote escapeshellarg exec popen subprocess"),
    Weakness((74, 93, 113, 444), r"crlf|smuggling|splitting|header injection",
             "crlf newline header smuggling injection"),
    Weakness((476,), r"null.(pointer|deref)|nil pointer", "null nil dereference pointer segfault crash"),
    Weakness((352,), r"\b[cx]srf\b|site.request.forgery", "csrf xsrf token post nonce origin"),
    Weakness((94, 95, 917, 1336), r"(code|template|expression|eval) injection|sandbox",
             "eval sandbox injection rce expression"),
    Weakness((416, 415), r"after.free|double.free", "uaf free dangling double freed"),
    Weakness((502,), r"deseriali|unseriali|pickle|yaml\.load|gadget",
             "deserialize unserialize pickle yaml safe whitelist"),
    Weakness((918,), r"\bssrf\b|server.side.request", "ssrf url host private localhost"),
    Weakness((601,), r"open.redirect|redirect users", "redirect url host next"),
    Weakness((611, 776), r"\bxxe\b|external entit|entity expansion", "xxe entity entities doctype dtd external"),
    Weakness((362, 367), r"race condition|toctou|data race", "race lock mutex atomic sync"),
    Weakness((1321, 915), r"prototype.pollution", "prototype pollution proto constructor"),
)  # fmt: skip


def weaknesses_of(text: str, names: Iterable[str]) -> tuple[Weakness, ...]:
    """Return the kinds that a text speaks of, or that have one of these CWE ids."""
    text = text.lower()
    numbers = {int(number) for number in re.findall(r"cwe-(\d{1,4})\b", " ".join([text, *names]).lower())}
    return tuple(kind for kind in WEAKNESSES if numbers.intersection(kind.numbers) or re.search(kind.phrases, text))
