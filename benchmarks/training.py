"""`gitvec train` against a plain padded PyTorch version, on the same data for the same epochs.

Usage: training.py TRAIN VALIDATION EPOCHS [DEVICE]
       training.py --memory DATASET...     (peak memory of one epoch on each)
"""

import sys
import tempfile
from pathlib import Path

from measure import GITVEC, megabytes, seconds

import gitvec


def compare(train, validation, epochs, device, scratch):
    out = scratch / "out"
    peer = [sys.executable, Path(__file__).with_name("padded_peer.py"), train, validation, epochs, device]
    theirs = seconds(peer, out)
    print(f"padded: {theirs:.0f} s, validation ROC-AUC {float(out.read_text()):.3f}", flush=True)
    for architecture in ("paper", "default"):
        options = ["--validation", validation, "--epochs", epochs, "--architecture", architecture, "--device", device]
        ours = seconds([*GITVEC, "train", train, "-o", scratch / architecture, *options], out)
        quality = gitvec.load_model(scratch / architecture).config.training["metrics"]["code_score"]["roc_auc"]
        print(f"{architecture}: {ours:.0f} s ({theirs / ours:.1f} times as fast), validation ROC-AUC {quality:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1] == "--memory":
            for number, dataset in enumerate(sys.argv[2:]):
                peak = megabytes([*GITVEC, "train", dataset, "-o", Path(folder, str(number)), "--epochs", "1"])
                print(f"{len(gitvec.Dataset(dataset)):,} examples: {peak} MB")
        else:
            compare(*sys.argv[1:4], sys.argv[4] if sys.argv[4:] else "cpu", Path(folder))
