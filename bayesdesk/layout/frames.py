"""The frame of an expanded submodel, and the space that its neighbours make for it.

Boxes are rows of (left, top, right, bottom).
"""

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.layout.node_sizes import HEADER_HEIGHT, compute_node_size
from bayesdesk.layout.placeholders import Placeholder
from bayesdesk.model.diagram import Point
from bayesdesk.model.groups import Group

FRAME_PADDING = 22.0
_MIN_GAP = 8.0
_GAP = 44.0
"""The distance from a frame at which a displaced box ends up, which leaves space for an arc."""
_ALIGNMENT_TOLERANCE = 60.0
"""Boxes whose centres are this close to a frame's on one axis stay aligned with it on that axis."""


def compute_frame(group: Group, boxes: Floats, anchor: Point) -> Floats:
    """Return the frame around `boxes`, the members of `group`, or around `anchor` if there is none."""
    boxes = boxes if len(boxes) else np.array([anchor * 2])
    frame = np.concatenate(
        [boxes[:, :2].min(axis=0) - FRAME_PADDING, boxes[:, 2:].max(axis=0) + FRAME_PADDING]
    )
    frame[1] -= HEADER_HEIGHT
    extra_width = max(compute_node_size(Placeholder.from_group(group))[0] - frame[2] + frame[0], 0)
    return np.asarray(frame + np.array([-0.5, 0, 0.5, 0]) * extra_width)


def compute_displacements(boxes: Floats, frame_indices: list[int]) -> Floats:
    """Return an (x, y) for each of `boxes` that clears the frames, in whole numbers.

    Everything on one side of a frame moves together, which keeps the arrangement and adds no overlap.
    """
    displacements = np.zeros((len(boxes), 2))
    for index in frame_indices:
        moved = boxes + np.tile(displacements, 2)
        frame = moved[index]
        # The distances by which each box must move towards negative and positive coordinates.
        depths = np.stack([moved[:, 2:] - frame[:2], frame[2:] - moved[:, :2]])
        is_overlapping = (depths > -_MIN_GAP).all(axis=(0, 2))
        is_overlapping[index] = False
        if not is_overlapping.any():
            continue
        offsets = (moved[:, :2] + moved[:, 2:] - frame[:2] - frame[2:]) / 2
        sides = np.sign(offsets) * (np.abs(offsets) > _ALIGNMENT_TOLERANCE)
        if not sides[is_overlapping].any(axis=1).all():
            sides = np.where(offsets < 0, -1, 1)
        sides[index] = 0
        required = np.where(sides == 0, np.inf, np.where(sides < 0, depths[0], depths[1]) + _GAP)
        axes = required.argmin(axis=1)
        for axis, side in ((0, -1), (0, 1), (1, -1), (1, 1)):
            is_on_side = sides[:, axis] == side
            distance = required[is_overlapping & is_on_side & (axes == axis), axis].max(initial=0)
            displacements[is_on_side, axis] += side * np.ceil(distance)
    return displacements
