"""What the rest of a history says about a commit: how it was merged and released, and where it has copies."""
