"""Read, score and explain commits, and have the top of a ranking judged."""
