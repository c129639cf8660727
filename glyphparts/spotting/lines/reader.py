"""From a spotter's loose characters to lines in reading order."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.lines.context import COLUMN_FORMS, likeliest
from glyphparts.lines.results import Character, Line, OtherReading, Word
from glyphparts.spotting.lines.chains import Shapes, find_chains
from glyphparts.spotting.lines.doubles import without_doubles
from glyphparts.spotting.lines.fitting import Choices, FittedLine, direction_of, fit_line
from glyphparts.spotting.lines.look_alikes import LookAlikes
from glyphparts.spotting.lines.metrics import Flags, Reals, measure_templates
from glyphparts.spotting.lines.order import in_logical_order, in_reading_order, is_unspaced
from glyphparts.spotting.lines.quads import angle_of, corners_of, edges_of, unit
from glyphparts.spotting.lines.reread import Rereader
from glyphparts.spotting.lines.spaces import find_spaces
from glyphparts.spotting.lines.track import body_sizes
from glyphparts.spotting.templates import SECTION, Templates
from glyphparts.spotting.types import Detection, Reading
from glyphparts.storage.model_file import Model

_UPRIGHT_BIAS = 0.35  # in log confidence, for a character with no neighbour to follow
_MAX_ALTERNATIVES = 4
_MAX_GROWTH = 6  # rounds in which a line may find more characters beyond its ends

Fit = tuple[FittedLine, list[Detection]]  # with its characters, in order
Fits = dict[frozenset[Detection], Fit]  # so that a line which rereading left alone is fitted once


class LineGrouper:
    """Several threads may call one reader at once."""

    def __init__(self, model: Model, allows: Callable[[str], bool], revise: bool = True) -> None:
        """Without `revise`, characters are only grouped, and stay as the spotter gave them."""
        self._classes, self._revise = model.classes, revise
        self._templates = Templates(**model.sections[SECTION])
        self._metrics = measure_templates(self._templates, model.classes)
        self._labels = [list(filter(allows, each.labels)) for each in model.classes]
        self._look_alikes = LookAlikes(self._templates, self._metrics, self._labels)
        self._quote = next((i for i, each in enumerate(self._labels) if '"' in each), None)
        self._unspaced = self._where(is_unspaced)
        self._lies_down = self._where(lambda label: label in COLUMN_FORMS)
        self._reread = Rereader(self._templates, self._metrics, self._look_alikes)

    def __call__(self, image: Pixels, detections: list[Detection]) -> list[Line]:
        fits: Fits = {}
        found = self._revised(image, detections, fits) if self._revise else detections
        return self._lines(found, fits)

    def _revised(self, image: Pixels, detections: list[Detection], fits: Fits) -> list[Detection]:
        detections = list(map(self._look_alikes.add, detections))
        lines = [self._complete(image, *each) for each in self._fit_all(detections, fits)]
        return without_doubles(lines, detections)

    def _lines(self, detections: list[Detection], fits: Fits) -> list[Line]:
        return in_reading_order([self._read(*each) for each in self._fit_all(detections, fits)])

    def _where(self, test: Callable[[str], bool]) -> Flags:
        return np.array([any(map(test, labels)) for labels in self._labels], bool)

    def _fit_all(self, found: list[Detection], fits: Fits) -> Iterator[Fit]:
        if not found:
            return
        likeliest = [max(self._readings(each), key=_upright_score) for each in found]
        quads = np.array([each.quad for each in likeliest], float)
        classes = np.array([each.class_index for each in likeliest])
        rows, edges = self._metrics.first_class_row + classes, edges_of(quads)
        # Marks vary too much between faces for their class's usual size to tell the text's.
        own = np.array([each.template for each in likeliest])
        rows = np.where(self._metrics.is_mark[rows] & (own >= 0), own, rows)
        bodies = body_sizes(edges, self._metrics.size[rows])
        shapes = Shapes(
            centres=quads.mean(axis=1),
            lifts=-unit(edges[:, 1]) * (self._metrics.centre[rows, 1] * bodies)[:, None],
            edges=edges,
            bodies=bodies,
            is_mark=self._metrics.is_mark[rows],
            column_cost=np.where(self._unspaced[classes], 0.15, 0.5),
        )
        for chain in find_chains(shapes):
            members = [found[each] for each in chain.members]
            if (key := frozenset(members)) not in fits:
                fits[key] = self._fit_either_way(members, chain.tangents)
            yield fits[key]

    def _fit_either_way(self, members: list[Detection], tangents: Reals) -> Fit:
        choices = self._choices(members)
        backwards, vertical = False, False
        if len(members) > 1:
            backwards, vertical = direction_of(choices, tangents, self._metrics.one_face)
        if backwards:
            members, tangents = members[::-1], -tangents[::-1]
            choices = self._choices(members)
        return fit_line(choices, tangents, vertical, self._metrics), members

    def _readings(self, detection: Detection) -> list[Reading]:
        return [detection, *detection.alternatives] if self._revise else [detection]

    def _choices(self, members: list[Detection]) -> Choices:
        return Choices.of([self._readings(each) for each in members], self._lies_down)

    def _complete(
        self, image: Pixels, line: FittedLine, members: list[Detection]
    ) -> list[Detection]:
        """Reread a line, and again while that makes it longer."""
        spotted = set(members)
        for _ in range(_MAX_GROWTH):
            placed = self._reread(image, line, members, set(members) - spotted)
            places, members = np.array([each[0] for each in placed]), [each[1] for each in placed]
            track = line.track
            if max(-places[0], places[-1] - track.span) < 1.2 * track.body[0]:
                break
            tangents = unit(track.frames(places)[1][:, int(track.vertical)])
            line = fit_line(self._choices(members), tangents, track.vertical, self._metrics)
        return members

    def _read(self, line: FittedLine, members: list[Detection]) -> Line:
        choices = line.choices
        chosen = choices.best(line.costs)
        classes = [choices.readings[each].class_index for each in chosen]
        spaces = find_spaces(line, chosen, self._unspaced[classes], self._metrics)
        options: list[list[tuple[int, str]]] = [[] for _ in members]
        for index in np.flatnonzero(line.costs < line.costs[chosen][choices.owners] + 6).tolist():
            labels = self._labels[choices.readings[index].class_index]
            options[choices.owners[index]] += [(index, label) for label in labels]
        weight = 1.5 if self._metrics.one_face else 1.0  # a taught font's shapes outrank habit
        costs = [[(label, weight * line.costs[index]) for index, label in each] for each in options]
        picks = [
            each[pick]
            for each, pick in zip(options, likeliest(costs, spaces.tolist()), strict=True)
        ]
        chosen = np.array([index for index, _ in picks])
        spaces = find_spaces(line, chosen, self._unspaced[classes], self._metrics)

        sequence: list[Character | None] = []
        for member, (index, label), spaced in zip(members, picks, spaces, strict=True):
            sequence += [None] * int(spaced)
            character = self._character(member, choices.readings[index], label)
            last = sequence[-1] if sequence else None
            if last and last.label == label == "'" and self._quote is not None:
                quad = (last.quad[0], *character.quad[1:3], last.quad[3])
                template = self._templates.of_class(self._quote).start
                sequence[-1] = replace(last, label='"', quad=quad, template=template)
            else:
                sequence.append(character)
        runs = groupby(sequence if line.track.vertical else in_logical_order(sequence), bool)
        words = [Word(tuple(filter(None, run))) for is_word, run in runs if is_word]
        return Line(tuple(words), line.track.vertical)

    def _character(self, detection: Detection, reading: Reading, label: str) -> Character:
        confidence = round(float(detection.confidence), 4)
        others: dict[str, OtherReading] = {}
        for each in sorted([detection, *detection.alternatives], key=lambda r: -r.confidence):
            share = min(round(float(each.confidence), 4), confidence)
            for other in self._labels[each.class_index] if share >= 0.01 else ():
                others.setdefault(other, OtherReading(other, share, angle_of(each.quad)))
        others.pop(label, None)
        return Character(
            label,
            confidence,
            angle_of(reading.quad),
            corners_of(reading.quad),
            tuple(others.values())[:_MAX_ALTERNATIVES],
            self._classes[reading.class_index].name,
            reading.template,
        )


def _upright_score(reading: Reading) -> float:
    upright = math.cos(math.radians(angle_of(reading.quad)))
    return math.log(max(reading.confidence, 1e-6)) + _UPRIGHT_BIAS * upright
