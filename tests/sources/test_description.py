import pytest

from gitvec.sources.description import describe
from gitvec.sources.metadata import Metadata

DEFINITION = "Tool is a player of songs."


@pytest.mark.parametrize("said", ["", "Tool parent POM", "The parent project of tool", "Tool :: project"])
@pytest.mark.parametrize(
    "readme",
    [
        DEFINITION,
        f"Run the script below to build it all. {DEFINITION}",
        f"Deploy on our cloud and get $200 for free!\n\nIt has been around for years. {DEFINITION} It is small.",
    ],
)
def test_a_definition_is_preferred_to_words_about_the_build(said, readme):
    assert describe(Metadata("tool-parent", said), readme) == DEFINITION


def test_a_real_description_and_a_real_first_sentence_stay():
    assert describe(Metadata("tool", "Plays songs"), DEFINITION) == "Plays songs"
    assert describe(Metadata("tool"), "Plays songs from a disk.\n\nTool provides a script too.") == (
        "Plays songs from a disk."
    )


def test_another_projects_definition_does_not_count():
    readme = "# Tool - a player of songs\n\nYou must install Make first. Make is a program that builds others."
    assert describe(Metadata("tool"), readme) == "a player of songs"


@pytest.mark.parametrize("later", ["Here is a summary of the dependencies:", "Other is a project run by volunteers."])
def test_a_later_section_does_not_replace_a_description_of_the_build(later):
    manifest = Metadata("tool", "Tool parent POM")
    assert describe(manifest, f"# Tool\n\nSongs, played simply.\n\n## More\n\n{later}") == "Songs, played simply."
    assert describe(manifest, f"# Tool\n\nThe documentation is online.\n\n## More\n\n{later}").startswith("Tool parent")


def test_a_poor_description_is_better_than_none():
    assert describe(Metadata("tool", "Tool parent POM"), "") == "Tool parent POM"
    assert describe(Metadata("tool"), "Run it on your songs.") == "Run it on your songs."
    assert describe(Metadata(), "") == ""
