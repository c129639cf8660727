"""Everything that a user hands over but fonts: images, label files and charsets."""
