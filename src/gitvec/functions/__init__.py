"""A source tree's functions: their path contexts and vectors."""
