"""Generated lines of text, for pretraining, teaching and evaluation."""
