"""Generated scenes with exact truth, for evaluating spotters and for training other models."""
