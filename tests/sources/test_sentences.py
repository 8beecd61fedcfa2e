import pytest

from gitvec.sources.metadata import prose
from gitvec.sources.sentences import first_sentence, opening

SENTENCE = "Tool plays all your songs, e.g. from a disk."


@pytest.mark.parametrize(
    "readme",
    [
        f"# Tool\n\n{SENTENCE} It is written with care.",
        f"# Tool\n\n## Table of contents\n\n- [What it is](#a)\n- [How to use it](#b)\n\n## About\n\n{SENTENCE}",
        f"[Read the docs](a) | [Report a bug](b) | [Ask for help](c)\n\n{SENTENCE}",
        f"```sh\nrun the tool now\n\nand then run it again\n```\n\n{SENTENCE}",
        f"> **Note:** this branch is for the next version.\n\n{SENTENCE}",
        f'<a href="a">Our blog</a> · <a href="b">Docs</a> · <a href="c">Contact us</a>\n\n{SENTENCE}',
        f"English | [简体中文](a)\n\n{SENTENCE}",
        f"Copyright 2020 Some Body and others\n\n{SENTENCE}",
        f"| What it is | What it does |\n|---|---|\n\n{SENTENCE}",
        f"* Works on most systems\n* Has many more features\n\n{SENTENCE}",
        "Tool\r\n====\r\n|ci|\r\n\r\n``Tool`` plays all your `songs <https://a.b>`_, e.g. from a disk.",
        "<p align=center>:tada: __Tool__ plays _all_ your [songs][1],\ne.g. from a disk. 🎵</p>",
    ],
)
def test_the_description_is_the_first_real_sentence(readme):
    assert first_sentence(prose(readme)) == SENTENCE


def test_a_definition_is_preferred_to_a_slogan():
    assert first_sentence("Dance all night long!\n\nTool is a player of songs.") == "Tool is a player of songs."


def test_no_sentence_a_long_one_and_one_without_spaces():
    assert first_sentence("# Tool\n\nv1.0") == ""
    assert first_sentence("word " * 200) == "word " * 58 + "word..."
    assert first_sentence("# 工具\n\n一个简单的音乐播放器") == "一个简单的音乐播放器"


def test_the_opening_has_the_list_items_but_no_code():
    readme = "Plays all your songs.\n\n$ tool play the song\n\n- Reads many audio formats\n"
    assert opening(readme, 100) == "Plays all your songs. Reads many audio formats"
