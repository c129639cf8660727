"""Nearest-neighbour search in FAISS."""
