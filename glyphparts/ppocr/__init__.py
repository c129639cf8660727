"""PaddlePaddle's PP-OCRv6 as a second source of parts, and of places where text is."""
