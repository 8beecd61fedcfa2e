import numpy as np
import pytest
import torch

from gitvec.model.folder import Config
from gitvec.model.patch2vec import ContextModel
from gitvec.model.settings import ARCHITECTURES
from gitvec.model.vocabulary import encode
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.network.context_learner import ContextLearner
from gitvec.training.network.fitting import Schedule
from gitvec.training.network.loader import count_vocabularies
from gitvec.training.network.optimizer import RowAdam

CLASSES = ["a", "b", "c"]


@pytest.fixture(params=["default", "paper"])
def setup(request, binary):
    """A network with random weights throughout, and bags that also hold words it does not know."""
    architecture = ARCHITECTURES[request.param]
    vocabularies = count_vocabularies(binary, np.arange(60), Corpus.read(binary).projects, architecture)
    learner = ContextLearner(architecture, vocabularies, CLASSES, Schedule(1), torch.device("cpu"))
    with torch.no_grad():
        for name, parameter in learner.network.named_parameters():
            parameter[int(name in ("tokens.weight", "paths.weight", "linear.weight")) :].normal_(0, 0.3)
            parameter.copy_(parameter.half())
    bags = [example.bag for example in binary.examples(np.arange(55, 70))]
    return learner, bags, encode(bags, *vocabularies, architecture)


def test_inference_equals_the_training_pass(setup, binary):
    learner, bags, batch = setup
    vectors, logits = learner.network.eval()(batch)
    model = ContextModel(
        Config("commits", CLASSES, binary.extraction, learner.network.architecture, "b"), learner.weights()
    )
    predictions = [model.predict(bag) for bag in bags]
    np.testing.assert_allclose([one.vector for one in predictions], vectors.detach(), atol=1e-4)
    np.testing.assert_allclose([one.logits for one in predictions], logits.detach(), atol=1e-3)


def test_the_cpu_loops_have_the_gradients_of_the_gpu_operations(setup):
    learner, _, batch = setup
    network, gradients = learner.network.eval(), []
    for network.fused in (True, False):
        network.zero_grad()
        network(batch)[1].square().mean().backward()
        gradients.append({name: parameter.grad.to_dense() for name, parameter in network.named_parameters()})
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_the_gpu_operations_run_in_bfloat16(setup):
    learner, _, batch = setup
    network = learner.network.eval()
    exact, network.fused = network(batch)[0], False
    with torch.autocast("cpu", torch.bfloat16):
        vectors, logits = network(batch)
    logits.sum().backward()
    assert (vectors - exact).abs().mean() < 0.03


def test_row_adam_is_adam_without_momentum():
    torch.manual_seed(0)
    sparse, dense = (torch.nn.Embedding.from_pretrained(torch.ones(5, 1), False, sparse=kind) for kind in (True, False))
    optimizers = RowAdam(sparse.parameters(), 0.1), torch.optim.Adam(dense.parameters(), 0.1, betas=(0.0, 0.999))
    for _ in range(30):
        rows, targets = torch.randperm(5)[:2], torch.randn(2, 1)
        for table, optimizer in zip((sparse, dense), optimizers, strict=True):
            optimizer.zero_grad()
            (table(rows) - targets).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(sparse.weight, dense.weight, atol=1e-4, rtol=0)
