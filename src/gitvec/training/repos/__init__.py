"""Train the repository models."""
