"""Seeded training samples: glyphs restyled, placed among neighbours and photographed."""

# What a sample shows. All but the first are junk, which teaches what is no character.
CHARACTER, CLUTTER, PAIR, FRAGMENT, TURNED = range(5)
