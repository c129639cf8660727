"""Measures glyphparts beside Tesseract and RapidOCR. Run `python -m benchmarks --help`."""
