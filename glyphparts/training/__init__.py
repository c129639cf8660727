"""Pretraining of the line network. No other package imports PyTorch."""
