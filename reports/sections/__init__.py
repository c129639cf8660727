"""A section is a module here with `build(results) -> Section | None`, and an entry in `SECTIONS`.

It is shown as plain tables and charts, unless templates/sections has a template of its name.
"""

SECTIONS = (
    "pretraining",
    "rates",
    "leaderboard",
    "robustness",
    "held",
    "mistakes",
    "confusion",
    "paper",
    "lines",
    "scenes",
    "breakdown",
    "speed",
    "data",
    "settings",
)
