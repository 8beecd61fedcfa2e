import numpy as np
import pytest
from projects import TOPICS, project, write

import gitvec


def sentence_model(texts):
    """Gives each text a vector of its own, plus one that all texts on its topic share."""

    def noise(text):
        return np.random.default_rng([*text.encode()]).normal(size=200)

    def topics(text):
        return [topic for topic, words in TOPICS.items() if set(text.split()) & set(words.split())]

    return np.array([noise(text) + 2 * sum(map(noise, topics(text))) for text in texts])


@pytest.mark.parametrize("options", [{"method": "default", "teacher": sentence_model}, {"method": "paper"}])
def test_a_trained_model_finds_the_topic_of_projects_that_it_never_saw(collection, tmp_path, options):
    sources = [write(tmp_path / f"{topic}{seed}", project(topic, seed)) for topic in TOPICS for seed in range(10, 30)]
    gitvec.train_repo_model(sources, tmp_path / "model", **options)
    unseen = [path for path in collection.iterdir() if path.name != "index"]
    gitvec.index(unseen, tmp_path / "index", model=tmp_path / "model")
    best = {path.name: gitvec.similar(path.name, tmp_path / "index", weights=(1, 0, 0))[0].name for path in unseen}
    # By chance, about 3 of the 12 would be right.
    assert sum(name[:-1] == match[:-1] for name, match in best.items()) >= 9


@pytest.mark.parametrize(
    "options", [{"method": "default"}, {"method": "paper", "teacher": sentence_model}, {"method": "x"}]
)
def test_the_method_is_chosen_by_name(collection, tmp_path, options):
    with pytest.raises(gitvec.GitvecError, match="give method="):
        gitvec.train_repo_model([collection / "music0"], tmp_path / "model", **options)
