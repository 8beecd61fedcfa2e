"""The collections that the Repo2Vec studies score, as lists of sources."""

import csv

import gitvec
from gitvec.git.tree import open_snapshot
from gitvec.repos.views.content import Budget, read_content
from gitvec.repos.views.paper.model import metadata_document


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def crosssim(data, repos):
    """Those with a pinned revision, and the description that CrossSim recorded."""
    listed = rows(data / "similarity/crosssim-repositories.csv")
    return [
        gitvec.Listed(repos / row["repo"], row["repo"], row["revision"], row["description"])
        for row in listed
        if row["revision"] and (repos / row["repo"]).exists()
    ]


def labelled(path, column, repos):
    """Return the sources of a label file that `repos` has, and their labels."""
    labels = {row["repo"]: row[column] for row in rows(path) if (repos / row["repo"]).exists()}
    return [gitvec.Listed(repos / name, name) for name in labels], labels


def indexed(folder, sources, model):
    records = gitvec.index(sources, folder, model=model, functions=False)
    if lost := [record.name for record in records if record.status in ("skipped", "failed")]:
        print(f"Not in {folder.name}: {', '.join(lost)}\n")
    return gitvec.Index(folder)


def content(source, budget):
    """What gitvec reads of a source. The API has no need to offer this; baselines do."""
    with open_snapshot(source.source, bool, revision=source.revision, committed=True) as snapshot:
        return read_content(snapshot, source.metadata, budget)


def metadata_texts(sources):
    """Title, description and README, for the baselines."""
    return [metadata_document(content(source, Budget(0, 0))) for source in sources]
