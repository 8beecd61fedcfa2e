"""The model folder format and the forward pass, without torch."""
