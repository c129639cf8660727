"""A section is a module here with `build(results) -> Section | None`, a template of the same name
in templates/sections, and an entry in SECTIONS."""

SECTIONS = (
    "rates",
    "leaderboard",
    "robustness",
    "held",
    "mistakes",
    "confusion",
    "paper",
    "scenes",
    "breakdown",
    "speed",
    "data",
    "settings",
)
