"""The detector: the hunk network, the linear models beside it, and its second stage."""
