"""A scene for the report, with its hits, misses and false finds to be drawn over it as SVG."""

import base64
import io

import numpy as np
from PIL import Image

from glyphparts.errors import ImageError
from glyphparts.reports.scene_scores import SceneEvaluation

_LONGEST_SIDE = 900


def marked_scene(evaluation: SceneEvaluation, index: int) -> dict[str, object] | None:
    """None when the image cannot be read, as may happen in scoring another program's answers."""
    try:
        image = Image.fromarray(evaluation.picture(index))
    except ImageError:
        return None
    width, height = image.size
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=70)
    scene = evaluation.scenes[index]
    kinds = {
        "hit": (scene.found, scene.is_hit),
        "missed": (scene.truth, scene.is_missed),
        "false": (scene.found, scene.counted & ~scene.is_hit),
    }
    return {
        "uri": f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}",
        "width": width,
        "height": height,
        "boxes": {
            kind: [
                (marks.labels[i], " ".join(f"{x:.1f},{y:.1f}" for x, y in marks.quads[i]))
                for i in np.flatnonzero(chosen)
            ]
            for kind, (marks, chosen) in kinds.items()
        },
    }
