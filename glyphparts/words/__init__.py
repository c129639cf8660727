"""The default recogniser: parts are projected, and matched with each class's visual words."""
