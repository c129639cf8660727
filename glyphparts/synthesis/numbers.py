"""Numbers and codes as labels, meters and screens show them."""

import string

from glyphparts.synthesis.dice import Dice

# Each # is a digit, and each @ a capital.
_FORMS = (
    "##:##", "#:##", "##:##:##", "####-##-##", "##/##/####", "##.##.##", "###-####", "(###) ###",
    "#/#", "##/###", "#,###", "##,###.##", "#.###,##", "# ###", "v#.#.#", "@@-####", "@@## @@@",
    "###.###.#.#", "#x##", "[#]", "(##)", "#th", "##s", "##km", "##°C", "#°##'", "@#:#", "@_##",
    "# - #", "## - ##", "# : #", "# / ##", "# + #", "@ - @@", "###,### @", "@: ##",
    "#:##.##", "@@.###",
)  # fmt: skip


def digits(dice: Dice, count: int) -> str:
    # Real numbers are rich in zeros and ones, which are also the ones that look like letters.
    return "".join(dice.choices("0001123456789", k=count))


def number(dice: Dice, length: int) -> str:
    if dice.chance(0.3):
        form = dice.choice(_FORMS)
        fill = {"#": string.digits, "@": string.ascii_uppercase}
        return "".join(dice.choice(fill.get(each, each)) for each in form)
    text = digits(dice, dice.randint(1, min(length, 7)))
    if dice.chance(0.45):
        text += dice.choice("...,") + digits(dice, dice.randint(1, 3))
    if dice.chance(0.35):
        text = dice.choice("---−−+$$€£¥#±~<>") + text
    return text + dice.choice("%%°€¢+*") if dice.chance(0.12) else text


def code(dice: Dice, length: int) -> str:
    """Runs of capitals and of digits, as on a plate or a part."""
    text, letters = "-" if dice.chance(0.12) else "", dice.chance(0.6)
    while len(text) < length:
        count = dice.randint(1, 3)
        if text[-1:].isalnum() and dice.chance(0.2):
            text += dice.choice("---:./_ ")
        text += "".join(dice.choices(string.ascii_uppercase, k=count)) if letters else ""
        text += "" if letters else digits(dice, count)
        letters = not letters
    return text


def meter_reading(dice: Dice) -> str:
    text = ("000" * dice.chance(0.4))[: dice.randint(1, 3)] + digits(dice, dice.randint(2, 5))
    if dice.chance(0.55):
        place = dice.choice((1, 1, 1, 2, 3))
        text = f"{text[:-place] or 0}{dice.choice('.....:')}{text[-place:]}"
    return "-" + text if dice.chance(0.08) else text
