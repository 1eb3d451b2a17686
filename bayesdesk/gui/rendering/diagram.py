"""The geometry of a network as arrays: the boxes of nodes and notes, and the routes of arcs.

With no object per node, positioning, culling and hit testing 10,000 nodes take a few milliseconds.
"""

import copy
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.layout.automatic import ensure_positions
from bayesdesk.layout.node_sizes import compute_node_size, compute_note_box, get_node_body
from bayesdesk.layout.routes import Routes, drag_routes, update_routes
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.diff import NetworkDiff
from bayesdesk.model.network import Network
lazy from bayesdesk.layout.group_view import GroupView
lazy from bayesdesk.model.diagram import Note, Point
lazy from bayesdesk.model.nodes.annotations import ArcAnnotation
lazy from bayesdesk.model.projection import Arc as Arc

_BOX_ASPECTS = Aspect.POSITION | Aspect.LABELS | Aspect.DOMAIN
_GRAPH_ASPECTS = Aspect.STRUCTURE | Aspect.GROUPS


class Diagram:
    """The immutable geometry of a network. Boxes are rows of (left, top, right, bottom).

    With `subset_positions`, it contains only those nodes, at those positions, and no notes. Variables shared
    with the `previous` diagram reuse its boxes. In a network with submodels, it shows the one whose key is
    `entered_key`, and `variables` has a `Placeholder` for each collapsed one.
    """

    def __init__(
        self,
        network: Network,
        *,
        compact: bool = False,
        expanded_ids: frozenset[int] = frozenset(),
        subset_positions: Mapping[str, Point] | None = None,
        entered_key: int | None = None,
        previous: Diagram | None = None,
    ) -> None:
        self.network, self.compact, self.expanded_ids, self.subset_positions = (
            network,
            compact,
            expanded_ids,
            subset_positions,
        )
        entered = next((group for group in network.groups if group.key == entered_key), None)
        self.entered: str | None = entered.name if entered else None
        self.entered_key: int | None = entered.key if entered else None
        self.group_view: GroupView | None = None
        self.frames: dict[str, Floats] = {}
        """The boxes of the entered submodel and of the expanded ones, by name."""
        if network.groups and subset_positions is None:
            is_positioned = all(node.position for node in network.variables) and all(
                group.position for group in network.groups
            )
            positioned = network if is_positioned else ensure_positions(network, preserve_existing=True)
            view = GroupView(positioned, self.entered, compact=compact, expanded_ids=expanded_ids)
            self.group_view, self.frames, self.notes = view, view.frames, view.notes
            self.variables, self.boxes, self.arcs = view.items, view.boxes, view.arcs
        elif subset_positions is None:
            self.variables, self.notes = list(network.variables), network.notes
        else:
            self.variables, self.notes = [network[name] for name in subset_positions], ()
        self.index_by_name = {variable.name: index for index, variable in enumerate(self.variables)}
        self.note_boxes = _compute_note_boxes(self.notes)
        if self.group_view is None:
            self.boxes = self._compute_node_boxes(None if previous and previous.group_view else previous)
            self.arcs = self._build_arc_rows()
        self.indices_by_kind = self._group_by_kind()
        """The node indices of each kind. It is empty for a network of chance variables only."""
        self.routes: Routes = update_routes(
            previous.routes if previous else None, self.boxes, self.arcs, self._get_tip_widths()
        )
        """A draft in a large diagram and during a drag, until `set_routes` replaces it."""

    def _group_by_kind(self) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for index, node in enumerate(() if self.network.has_only_chance_variables else self.variables):
            groups[node.kind].append(index)
        return groups

    def _get_tip_widths(self) -> Floats:
        tip_widths = np.zeros(len(self.boxes))
        for indices in self.indices_by_kind.values():
            tip_widths[indices] = get_node_body(self.variables[indices[0]]).tip_width
        return tip_widths

    def set_routes(self, routes: Routes) -> None:
        """Replace the routes, such as a draft by the result of its `finish`. Any thread may call this."""
        self.routes = routes
        self._clear_cache(Diagram.extent)

    def _clear_cache(self, cached: object) -> None:
        assert isinstance(cached, cached_property)  # mypy types one that is read from its class as a function
        vars(self).pop(str(cached.attrname), None)

    def _compute_node_boxes(self, previous: Diagram | None) -> Floats:
        variables, boxes = self.variables, np.empty((len(self.variables), 4))
        centers = (
            [v.appearance.position for v in variables]
            if self.subset_positions is None
            else list(self.subset_positions.values())
        )
        if None in centers:
            centers, previous = (
                [v.position for v in ensure_positions(self.network, preserve_existing=True).variables],
                None,
            )
        new_indices = list(range(len(variables)))
        if previous is not None:
            row_by_id = dict(zip(map(id, previous.variables), itertools.count()))
            rows = np.array(list(map(row_by_id.get, map(id, variables), itertools.repeat(-1))), np.int64)
            boxes[rows >= 0], new_indices = previous.boxes[rows[rows >= 0]], np.flatnonzero(rows < 0).tolist()
        sizes = _to_point_array(
            [compute_node_size(variables[index], compact=self.compact) for index in new_indices]
        )
        corners = _to_point_array([centers[index] for index in new_indices]) - sizes / 2
        # An expanded node grows downwards, so that its header stays fixed.
        for row, index in enumerate(new_indices if self.expanded_ids else ()):
            if variables[index].id in self.expanded_ids:
                sizes[row] = compute_node_size(variables[index], compact=self.compact, expanded=True)
        boxes[new_indices] = np.hstack([corners, corners + sizes])
        return boxes

    def _build_arc_rows(self) -> Ints:
        families, chain = [variable.parents for variable in self.variables], itertools.chain.from_iterable
        parents = np.fromiter(map(self.index_by_name.get, chain(families), itertools.repeat(-1)), np.int64)
        children = np.repeat(np.arange(len(families)), np.fromiter(map(len, families), np.int64))
        lags = np.zeros_like(parents)
        if self.network.max_lag:
            lags[:] = list(chain([variable.lags for variable in self.variables]))
        return np.stack([parents, children, lags], axis=1)[parents >= 0]

    def with_changes(self, diff: NetworkDiff) -> Diagram:
        """Return the diagram of `diff.after`, an edit of `network`, reusing the arrays that still hold."""
        network = diff.after
        view_aspects = _BOX_ASPECTS | Aspect.COLOR | Aspect.NOTES if self.group_view else Aspect(0)
        if diff.affects(_GRAPH_ASPECTS | view_aspects):
            return Diagram(
                network,
                compact=self.compact,
                expanded_ids=self.expanded_ids,
                entered_key=self.entered_key,
                previous=self,
            )
        edited = copy.copy(self)
        edited.network = network
        edited._clear_cache(Diagram.arc_annotations)
        if self.group_view:
            edited.variables = [network.get(item.name, item) for item in self.variables]
            return edited
        edited.variables = list(network.variables)
        if diff.affects(Aspect.COLOR):
            edited._clear_cache(Diagram.indices_by_color)
        if diff.affects(Aspect.NOTES):
            edited.notes, edited.note_boxes = network.notes, _compute_note_boxes(network.notes)
            edited._clear_cache(Diagram.extent)
        if diff.affects(_BOX_ASPECTS):
            edited.boxes = edited._compute_node_boxes(self)
            edited.set_routes(update_routes(self.routes, edited.boxes, self.arcs, self.routes.tip_widths))
        return edited

    def with_offset(self, names: Collection[str], note_keys: Collection[int], offset: QPointF) -> Diagram:
        """Return a copy with the nodes `names` and the notes `note_keys` translated by `offset`."""
        shift = np.tile([offset.x(), offset.y()], 2)
        dragged = copy.copy(self)
        dragged.boxes, dragged.note_boxes = self.boxes.copy(), self.note_boxes.copy()
        if self.group_view is not None:
            names, note_keys, frame_names = self.group_view.collect_moving_items(names, note_keys)
            dragged.frames = self.frames | {name: self.frames[name] + shift for name in frame_names}
        nodes = self.get_node_indices(names)
        dragged.boxes[nodes] += shift
        dragged.note_boxes[[n for n, note in enumerate(self.notes) if note.key in note_keys]] += shift
        dragged.routes = drag_routes(self.routes, dragged.boxes)
        return dragged

    def get_node_indices(self, names: Iterable[str]) -> Ints:
        indices = np.fromiter(map(self.index_by_name.get, names, itertools.repeat(-1)), np.int64)
        return indices[indices >= 0]

    def get_node_rect(self, name: str) -> QRectF:
        """Return the rectangle of a node, or of the box or the frame of a submodel."""
        if name not in self.index_by_name and self.group_view is not None:
            return as_rect(self.frames[self.group_view.group_by_box_name[name].name])
        return as_rect(self.boxes[self.index_by_name[name]])

    def is_shown(self, name: str) -> bool:
        return name in self.index_by_name or name in self.movable_names

    @property
    def movable_names(self) -> Set[str]:
        """The names of the nodes, boxes and frames that are shown inside the entered submodel."""
        return self.group_view.inner_names if self.group_view else self.index_by_name.keys()

    def get_level_offset(self, name: str | None) -> Point:
        """Return the translation to this diagram from the coordinates of the submodel `name`."""
        return self.group_view.offsets.get(name, (0.0, 0.0)) if self.group_view else (0.0, 0.0)

    def get_node_position(self, name: str) -> Point:
        """Return the displayed position of the node `name`, in the convention of `Variable.position`."""
        variable, rect = self.variables[self.index_by_name[name]], self.get_node_rect(name)
        rect.translate(-QPointF(*self.get_level_offset(variable.group)))
        return rect.center().x(), rect.top() + compute_node_size(variable, compact=self.compact)[1] / 2

    def get_bundle(self, index: int) -> list[Arc]:
        """Return the arcs that the row `index` of `arcs` stands for: several if it joins a collapsed box."""
        return self.group_view.bundles[index] if self.group_view else [self.get_arc(index)]

    def complete_bundles(self, arcs: Iterable[Arc]) -> frozenset[Arc]:
        """Return those of `arcs` that are shown, with the others in their bundles."""
        return frozenset(arc for index in self.get_arc_indices(arcs) for arc in self.get_bundle(index))

    def get_arc(self, index: int) -> Arc:
        if self.group_view is not None:
            return self.group_view.bundles[index][0]
        parent, child, lag = self.arcs[index].tolist()
        return Arc(self.variables[parent].name, self.variables[child].name, lag)

    def find_incident_arcs(self, nodes: Ints) -> Ints:
        """Return the indices of the arcs that start or end at `nodes`."""
        node_mask = np.zeros(len(self.boxes), np.bool_)
        node_mask[nodes] = True
        return np.flatnonzero(node_mask[self.arcs[:, 0]] | node_mask[self.arcs[:, 1]])

    def get_arc_indices(self, arcs: Iterable[tuple[str, str] | Arc]) -> Ints:
        """Return the indices of `arcs`. A pair without a lag matches every lag."""
        if self.group_view is not None:
            rows = self.group_view.arc_indices
            return np.array(sorted({index for arc in arcs for index in rows.get(arc, ())}), np.int64)
        by_lag = defaultdict(list)
        for parent, child, *lag in arcs:
            if parent in self.index_by_name and child in self.index_by_name:
                by_lag[tuple(lag)].append(
                    self.index_by_name[parent] * len(self.boxes) + self.index_by_name[child]
                )
        mask = np.zeros(len(self.arcs), np.bool_)
        for lags, codes in by_lag.items():
            endpoint_mask = np.isin(self.arcs[:, 0] * len(self.boxes) + self.arcs[:, 1], codes)
            mask |= endpoint_mask & (self.arcs[:, 2] == lags[0]) if lags else endpoint_mask
        return np.flatnonzero(mask)

    @cached_property
    def informational_arcs(self) -> Bools:
        """Whether each arc is an observation by its child, as opposed to a cause or an argument."""
        is_observer = np.zeros(len(self.boxes), np.bool_)
        for indices in self.indices_by_kind.values():
            is_observer[indices] = self.variables[indices[0]].has_informational_arcs
        return is_observer[self.arcs[:, 1]]

    @cached_property
    def arc_annotations(self) -> dict[int, ArcAnnotation]:
        """The sign and the note of each arc that has either, by arc index."""
        annotations = {
            Arc(parent, node.name, lag): annotation
            for node in (self.network.variables if self.group_view else self.variables)
            for (parent, lag), annotation in node.annotations.arcs.items()
        }
        return {
            index: annotations[self.get_arc(index)]
            for index in self.get_arc_indices(annotations).tolist()
            if len(self.get_bundle(index)) == 1
        }

    @cached_property
    def indices_by_color(self) -> dict[str, list[int]]:
        """The node indices for each colour."""
        groups = defaultdict(list)
        for index, variable in enumerate(self.variables):
            if variable.color:
                groups[variable.color].append(index)
        return groups

    @cached_property
    def extent(self) -> QRectF:
        """The bounding rectangle of all nodes, notes and arcs."""
        has_label = self.arcs[:, 2] > 0
        label_centers = self.routes.midpoints[has_label] if has_label.any() else np.zeros((0, 2))
        label_boxes = np.hstack([label_centers - 8, label_centers + 8])
        return compute_bounding_rect(
            np.vstack(
                [self.boxes, self.note_boxes, self.routes.segment_boxes, label_boxes, *self.frames.values()]
            )
        )

    def get_bounding_rect(self, names: Collection[str]) -> QRectF:
        groups = self.group_view.get_groups(names) if self.group_view else []
        frames = [self.frames[group.name] for group in groups if group.name in self.frames]
        return compute_bounding_rect(np.vstack([self.boxes[self.get_node_indices(names)], *frames]))

    def find_arc_at(self, point: QPointF, tolerance: float) -> Arc | None:
        index = self.routes.find_arc_at((point.x(), point.y()), tolerance)
        return None if index is None else self.get_arc(index)

    def find_nearest_node(self, name: str, direction: Point) -> str | None:
        """Return the name of the nearest node in `direction` from the node `name`, or None."""
        centers = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        origin = self.get_node_rect(name).center()
        offsets = centers - (origin.x(), origin.y())
        forward, lateral = offsets @ direction, np.abs(offsets @ direction[::-1])
        costs = np.where(forward > 0.3 * lateral, forward + 2 * lateral, np.inf)
        return self.variables[costs.argmin()].name if np.isfinite(costs).any() else None


def find_intersecting(boxes: Floats, area: QRectF, margin: float = 0.0) -> Ints:
    """Return the indices of the `boxes` that lie within `margin` of `area`."""
    left, top, right, bottom = boxes.T
    overlaps_x = (left <= area.right() + margin) & (right >= area.left() - margin)
    return np.flatnonzero(overlaps_x & (top <= area.bottom() + margin) & (bottom >= area.top() - margin))


def as_rect(box: Floats) -> QRectF:
    left, top, right, bottom = box.tolist()
    return QRectF(left, top, right - left, bottom - top)


def compute_bounding_rect(boxes: Floats) -> QRectF:
    if not len(boxes):
        return QRectF()
    return as_rect(np.array([boxes[:, 0].min(), boxes[:, 1].min(), boxes[:, 2].max(), boxes[:, 3].max()]))


def _to_point_array(points: Iterable[Point | None]) -> Floats:
    return np.fromiter(itertools.chain.from_iterable(filter(None, points)), np.float64).reshape(-1, 2)


def _compute_note_boxes(notes: Sequence[Note]) -> Floats:
    return np.array(list(map(compute_note_box, notes)), np.float64).reshape(-1, 4)
