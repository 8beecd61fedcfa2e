"""The networks in PyTorch, and how they are trained."""
