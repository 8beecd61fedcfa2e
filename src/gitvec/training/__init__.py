"""Data sets, label sources, the torch network, baselines and evaluation."""
