"""How large an input may be. Past a limit it is refused before memory is spent on it."""

MAX_PIXELS = 250_000_000  # a page; phones reach 200 million
MAX_PAGES = 10_000  # of a TIFF or a PDF, and frames of an animation
MAX_FRAME_PIXELS = 40_000_000  # of a video; 8K has 35 million
MAX_VIDEO_SECONDS = 48 * 3600
MAX_STREAM_BYTES = 4 * 10**9  # a pipe is copied to a temporary file, as decoders need to seek
MAX_METADATA_BYTES = 250_000_000  # a PNG's, unpacked; Photoshop's edit history can pass 100 million
MAX_TRANSCRIBED_IMAGES = 5_000  # of one table to teach; they are all held in memory
MAX_FONT_BYTES = 500_000_000  # unpacked; the largest CJK collections have 170 million
MAX_TEXT_BYTES = 500_000_000  # a label file of several million rows
