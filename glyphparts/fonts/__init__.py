"""Finding, cataloguing and rendering fonts."""
