"""Source text to path contexts. Knows no git."""
