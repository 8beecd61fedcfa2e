"""A commit's context difference, and its vector, score and evidence."""
