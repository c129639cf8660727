"""Learning line words from images that come with their text, and with no boxes."""
