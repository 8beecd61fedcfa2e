"""Read source text without a grammar: its words, its hunks and its outline."""
