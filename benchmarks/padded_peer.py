"""The peer for `gitvec train`: the paper's network written the plain way, padded, with dense Adam.

Usage: padded_peer.py TRAIN VALIDATION EPOCHS DEVICE     (prints the best validation ROC-AUC)
"""

import sys
from collections import Counter

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

import gitvec

CONTEXTS, SIZE, WORDS, BATCH = 500, 128, 50_000, 32


class Padded(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.paths = (nn.Embedding(WORDS + 2, SIZE) for _ in range(2))
        for table in (self.tokens, self.paths):
            nn.init.normal_(table.weight, std=0.1)
        self.context, self.attention, self.head = nn.Linear(3 * SIZE, SIZE), nn.Linear(SIZE, 1), nn.Linear(SIZE, 2)
        self.dropout = nn.Dropout(0.25)

    def forward(self, batch):
        left, path, right = batch.unbind(2)
        contexts = torch.tanh(self.context(torch.cat([self.tokens(left), self.paths(path), self.tokens(right)], 2)))
        weights = self.attention(contexts).masked_fill(path[:, :, None] == 0, -1e9).softmax(1)
        return self.head(self.dropout((contexts * weights).sum(1)))


def read(path):
    """Return the triples and labels of the examples that gitvec would use: one of each group of backports."""
    dataset = gitvec.Dataset(path)
    labels = np.array([row.label == "fix" for row in dataset.rows()])
    kept = np.unique(dataset.groups)
    bags = (example.bag for example in dataset.examples(kept))
    triples = [
        np.column_stack(
            [bag.terminals[bag.contexts[:, 0], 0], bag.contexts[:, 2], bag.terminals[bag.contexts[:, 1], 0]]
        )
        for bag in bags
    ]
    return triples, torch.from_numpy(labels[kept]).long()


def vocabulary(triples, columns):
    counts = Counter(word for example in triples for word in np.unique(example[:, columns]).tolist())
    return np.sort([word for word, count in counts.most_common(WORDS) if count > 1])


def pad(triples, tokens, paths):
    padded = np.zeros((len(triples), CONTEXTS, 3), np.int32)
    for row, example in zip(padded, triples, strict=True):
        for column, known in enumerate((tokens, paths, tokens)):
            places = np.searchsorted(known, example[:, column]) % len(known)
            row[: len(example), column] = np.where(known[places] == example[:, column], places + 2, 1)
    return torch.from_numpy(padded)


def main(train, validation, epochs, device):
    torch.manual_seed(0)
    (triples, labels), (held_triples, held_labels) = read(train), read(validation)
    tokens, paths = vocabulary(triples, [0, 2]), vocabulary(triples, [1])
    examples, held = (pad(part, tokens, paths).to(device) for part in (triples, held_triples))
    network, labels, best = Padded().to(device), labels.to(device), 0
    optimizer = torch.optim.Adam(network.parameters())
    for _ in range(epochs):
        network.train()
        for batch in torch.randperm(len(examples)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(examples[batch]), labels[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            logits = torch.cat([network.eval()(batch) for batch in held.split(BATCH)]).cpu()
        best = max(best, roc_auc_score(held_labels, logits[:, 1] - logits[:, 0]))
    print(best)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
