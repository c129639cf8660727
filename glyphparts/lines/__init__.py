"""Reading a line as a whole: parts at every step along a strip, matched to words and decoded."""
