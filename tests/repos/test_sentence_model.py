import json
import os
import shutil
import socketserver
import threading

import numpy as np
import pytest
from encoders import write_encoder
from histories import run
from projects import TOPICS, index_of, project, write

import gitvec


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    root = tmp_path_factory.mktemp("sentences")
    sources = [write(root / f"{topic}{seed}", project(topic, seed)) for topic in TOPICS for seed in range(10, 14)]
    descriptions = [f"{word} for Python" for words in TOPICS.values() for word in words.split()]
    gitvec.train_repo_model(sources, root / "model", encoder=write_encoder(root / "encoder"), descriptions=descriptions)
    return root / "model"


def folders(collection, seeds="01"):
    return [collection / f"{topic}{seed}" for topic in TOPICS for seed in seeds]


def test_the_encoder_reads_the_metadata_and_the_query(model, collection, tmp_path):
    gitvec.index(folders(collection), tmp_path, model=model)
    for topic in TOPICS:
        assert gitvec.similar(f"{topic}0", tmp_path, weights=(1, 0, 0))[0].name == f"{topic}1"
    found = gitvec.similar(None, tmp_path, text="some zorble", top=2, weights=(1, 0, 0))
    assert {match.name for match in found} == {"music0", "music1"}
    by_words, ours = (gitvec.compare(*folders(collection)[:2], model=name) for name in ("words", model))
    assert (ours.structure, ours.source) == pytest.approx((by_words.structure, by_words.source), abs=1e-5)
    first, second = gitvec.embed_repos(folders(collection)[:2], model=model, jobs=1).vectors
    without_keywords = gitvec.Entry("first", first), gitvec.Entry("second", second)
    assert first @ second == pytest.approx(gitvec.compare(*without_keywords).similarity, abs=1e-5)
    assert first @ second < ours.similarity < 1
    assert abs(first @ second - ours.metadata) < abs(first @ second - ours.structure)


def test_a_copy_without_its_readme_loses_the_same_in_search_comparison_and_pairs(model, collection, tmp_path):
    bare, index = write(tmp_path / "bare", project("music", 0) | {"README.md": ""}), tmp_path / "index"
    gitvec.index([collection / "music0", bare], index, model=model)
    found = (
        *gitvec.similar("music0", index),
        gitvec.compare("bare", "music0", index=index),
        *gitvec.similar_pairs(index, 0.1),
    )
    assert [match.similarity for match in found] == pytest.approx([found[0].similarity] * 3, abs=1e-5)
    assert 2 / 3 <= found[0].similarity < 0.9
    with gitvec.Index(index) as store:
        without_keywords = [gitvec.Entry(entry.name, entry.vector) for entry in store]
    assert gitvec.compare(*without_keywords).similarity == pytest.approx(2 / 3, abs=1e-4)


def test_an_encoder_that_has_moved_is_named_in_a_variable(model, collection, tmp_path, monkeypatch):
    expected = gitvec.embed_repos([collection / "music0"], model=model).vectors
    monkeypatch.setenv("GITVEC_ENCODER", str(shutil.copytree(model.parent / "encoder", tmp_path / "copy")))
    assert np.array_equal(gitvec.embed_repos([collection / "music0"], model=model).vectors, expected)
    monkeypatch.setenv("GITVEC_ENCODER", str(write_encoder(tmp_path / "other", seed=1).parents[1]))
    with pytest.raises(gitvec.GitvecError, match="is not this model's"):
        gitvec.embed_repos([collection / "music0"], model=model)
    monkeypatch.setenv("GITVEC_ENCODER", str(tmp_path / "absent"))
    with pytest.raises(gitvec.GitvecError, match=r"cannot read the sentence encoder.*--model words"):
        gitvec.embed_repos([collection / "music0"], model=model)


def test_without_its_download_the_default_names_the_other_model_and_leaves_nothing(collection, tmp_path, monkeypatch):
    monkeypatch.delenv("GITVEC_REPO_MODEL")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    finished = run("index", collection / "music0", "--index", tmp_path / "index")
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert all(part in finished.stderr for part in ("cannot download", "GITVEC_ENCODER", "--model words"))
    assert not (tmp_path / "index").exists()


def test_a_hub_that_does_not_answer_is_asked_only_once(collection, tmp_path, monkeypatch):
    asked = []

    class HangingUp(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(self.request.recv(4096))

    with socketserver.TCPServer(("127.0.0.1", 0), HangingUp) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.delenv("GITVEC_REPO_MODEL")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_address[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        finished = run("index", collection / "music0", "--index", tmp_path / "index")
        server.shutdown()
    assert (finished.returncode, "--model words" in finished.stderr) == (2, True)
    assert sum(b"tokenizer.json" in request for request in asked) == 1


def test_a_search_by_name_needs_no_encoder(model, collection, tmp_path, monkeypatch):
    gitvec.index(folders(collection)[:2], tmp_path, model=model)
    monkeypatch.setenv("GITVEC_ENCODER", str(tmp_path / "absent"))
    assert gitvec.similar("music0", tmp_path)[0].name == "music1"


def test_telemetry_is_off_and_odd_text_is_encoded(model, collection, tmp_path):
    gitvec.index([collection / "music0"], tmp_path, model=model)
    assert gitvec.similar(None, tmp_path, text="music \0 \ud800 [UNK] " + "song " * 300)[0].fits
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert json.loads((model / "config.json").read_text())["encoder"]["graph"] == "onnx/model.onnx"


def test_a_file_that_is_no_encoder_is_refused(collection, tmp_path):
    write(tmp_path, {"model.onnx": "text"})
    with pytest.raises(gitvec.GitvecError, match="is no encoder"):
        gitvec.train_repo_model([collection / "music0"], tmp_path / "new", encoder=tmp_path / "model.onnx")
    write(tmp_path, {"tokenizer.json": "text"})
    with pytest.raises(gitvec.GitvecError, match="cannot run the sentence encoder"):
        gitvec.train_repo_model([collection / "music0"], tmp_path / "new", encoder=tmp_path / "model.onnx")


@pytest.mark.parametrize(("best", "fits_with_encoder"), [(0.3, False), (0.4, True)])
def test_with_an_encoder_nothing_fits_unless_the_best_match_is_convincing(
    model, collection, tmp_path, best, fits_with_encoder
):
    for number, (name, fits) in enumerate((("words", True), (model, fits_with_encoder))):
        query = gitvec.embed_repos([collection / "music0"], model=name).vectors[0] * np.float32(3**0.5)
        across = np.zeros_like(query)  # Each of its views is as long as the query's, and at a right angle to it.
        across[::2], across[1::2] = -query[1::2], query[::2]
        others = [cosine * query + (1 - cosine**2) ** 0.5 * across for cosine in (best, 0.27, 0.1)]
        with index_of(tmp_path / str(number), others) as store:
            found = gitvec.similar(gitvec.Entry("query", query), store)
        assert [match.similarity for match in found] == pytest.approx([best, 0.27, 0.1], abs=1e-4)
        assert [match.fits for match in found] == [fits, fits, False]
