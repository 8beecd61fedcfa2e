"""Data sets and models as release 0.1 wrote them."""

import json
import shutil

import numpy as np
import pytest
from histories import FIXTURES, same_bag

import gitvec
from gitvec import GitvecError

ROW_FIELDS = ("repo", "project", "id", "label", "language", "date", "message", "origin")
MANIFEST_KEYS = "kind extraction features plan complete items_done shards labels projects skipped".split()
CONFIG_KEYS = "checksum task outputs extraction architecture positive calibration projects training features".split()
ARCHITECTURE_KEYS = "dimensions heads tokens paths subtokens flags shape linear".split()
CALIBRATION_KEYS = "slope intercept code_weight message_weight message_floor joint_intercept".split()


def only(values, keys):
    return {key: values[key] for key in keys}


def old_dataset(dataset, folder, **changes):
    shutil.copytree(dataset.path, folder)
    manifest = json.loads((folder / "dataset.json").read_text())
    (folder / "dataset.json").write_text(json.dumps({"format": 1} | only(manifest, MANIFEST_KEYS) | changes))
    for shard in folder.glob("shard-*"):
        (shard / "hunks.npy").unlink()
        np.save(shard / "offsets.npy", np.load(shard / "offsets.npy")[:, :4])
        rows = map(json.loads, (shard / "rows.jsonl").read_text().splitlines())
        (shard / "rows.jsonl").write_text("".join(json.dumps(only(row, ROW_FIELDS)) + "\n" for row in rows))
    return folder


def old_model(model, folder):
    shutil.copytree(model.folder, folder)
    config = {"format": 1} | only(json.loads((folder / "config.json").read_text()), CONFIG_KEYS)
    config["architecture"] = only(config["architecture"], ARCHITECTURE_KEYS)
    config["calibration"] = only(config["calibration"], CALIBRATION_KEYS)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_data_set_opens_whole_and_trains_the_same_model(binary, tmp_path):
    old = gitvec.Dataset(old_dataset(binary, tmp_path / "old"))
    for before, now in zip(old.rows(), binary.rows(), strict=True):
        assert all(getattr(before, name) == getattr(now, name) for name in ROW_FIELDS)
    for before, now in zip(old.examples(), binary.examples(), strict=True):
        assert same_bag(before.bag, now.bag) and np.array_equal(before.lines, now.lines)
    first, second = (gitvec.train(data.path, tmp_path / name, epochs=1) for name, data in (("a", old), ("b", binary)))
    assert first.digest == second.digest
    with pytest.raises(GitvecError, match=r"has no hunks.*build it again"):
        gitvec.train(old.path, tmp_path / "hunks", architecture="hunks")


@pytest.mark.parametrize("architecture", ["default", "paper"])
def test_a_model_scores_and_trains_on_as_before(projects, binary, tmp_path, architecture):
    new = gitvec.train(binary.path, tmp_path / "new", architecture=architecture, validation=binary.path, epochs=1)
    old = gitvec.load_model(old_model(new, tmp_path / "old"))
    assert old.config.architecture == new.config.architecture and old.reads_messages
    repo = projects[0] / "owner" / "a"
    assert gitvec.scan(repo, model=old, max_count=9) == gitvec.scan(repo, model=new, max_count=9)
    tuned = gitvec.train(binary.path, tmp_path / "tuned", init=old, epochs=1).config
    assert tuned.architecture.name == architecture
    assert tuned.training["schedule"]["contexts"] == (500 if architecture == "paper" else 200)


@pytest.mark.parametrize("complete", [True, False])
def test_a_data_set_at_the_output_path_is_left_as_it_is(projects, binary, tmp_path, complete):
    before = contents(old := old_dataset(binary, tmp_path / "old", complete=complete))
    with pytest.raises(GitvecError, match=r"older gitvec made it.*another folder"):
        gitvec.dataset_commits(binary.path.parent / "labels.csv", old, repos=projects[0])
    if not complete:
        with pytest.raises(GitvecError, match="unfinished; an older gitvec"):
            gitvec.Dataset(old)
    assert contents(old) == before


def test_a_finished_data_set_of_methods_is_used_again(tmp_path):
    new = gitvec.dataset_methods([FIXTURES], tmp_path / "new")
    before = contents(old := old_dataset(new, tmp_path / "old"))
    assert [row.id for row in gitvec.dataset_methods([FIXTURES], old).rows()] == [row.id for row in new.rows()]
    assert contents(old) == before
