"""Cross-validation, and the baselines that a network is compared with."""
