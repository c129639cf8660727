"""Threads, processes, compiling, progress and atomic writes."""
