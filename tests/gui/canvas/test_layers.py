"""Partial repainting of the cached layers gives the same image as a complete one."""

import dataclasses

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QImage, QPainter

from bayesdesk.core.number_display import ProbabilityFormat
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.diagram import Diagram
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.scene_layers import SceneLayers
from bayesdesk.gui.rendering.scene_painter import ScenePainter
from bayesdesk.gui.rendering.style import get_style
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.evidence.findings import Do
from bayesdesk.model.network import Network
from tests.gui.canvas.steps import get_painted_texts

SIZE = QSize(420, 260)


@pytest.fixture
def scene(qapp):
    network = Network()
    for index in range(24):
        parents = [f"triglyceride{index - 6}"] if index >= 6 else []
        position = (210 * (index % 6), 150 * (index // 6))
        table = [[0.3, 0.7]] * 2 ** len(parents)
        network = network.add(f"triglyceride{index}", parents=parents, table=table, position=position)
    return Scene(Diagram(network))


def render_pixels(layers, scene, camera, ratio=1, allows_draft=False):
    layers.update_layers(scene, get_style(False), camera, SIZE, ratio, allows_draft=allows_draft)
    image = QImage(SIZE * ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        layers.paint_layers(painter)
    return np.frombuffer(image.constBits(), np.uint8).astype(int)


@pytest.mark.parametrize(("scale", "ratio"), [(0.8, 1), (0.8, 2), (0.3, 1), (0.3, 2), (0.08, 1)])
def test_scrolling_selecting_and_dragging_match_a_complete_repaint(scene, scale, ratio):
    layers, name = SceneLayers(), "triglyceride7"
    render_pixels(layers, scene, Camera(scale, 60, 40), ratio)
    selected = dataclasses.replace(scene, selected_nodes={name})
    drags = [
        dataclasses.replace(selected, diagram=scene.diagram.with_offset([name], [], QPointF(x, 4)))
        for x in (-15, 20)
    ]
    intervened = dataclasses.replace(scene, evidence=Evidence({name: Do("yes")}))
    for current_scene in (scene, selected, *drags, scene, intervened):
        camera = Camera(scale, -23, 57)
        actual = render_pixels(layers, current_scene, camera, ratio, allows_draft=True)
        expected = render_pixels(SceneLayers(), current_scene, camera, ratio)
        # Antialiasing rounds differently in a patch.
        assert (abs(actual - expected) > 80).sum() < 20


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
def test_each_frame_of_a_pan_matches_a_complete_repaint(scene, ratio, monkeypatch):
    layers = SceneLayers()
    render_pixels(layers, scene, Camera(0.8, 60, 40), ratio)
    for x, y in ((50, 36), (20, 36), (20, 36), (-80, -60), (-600, -70), (-590, 0)):
        expected = render_pixels(SceneLayers(), scene, Camera(0.8, x, y), ratio)
        with monkeypatch.context() as patch:
            if x == 20:  # within the overscan
                patch.delattr(ScenePainter, "paint_nodes")
            actual = render_pixels(layers, scene, Camera(0.8, x, y), ratio, allows_draft=True)
        assert (abs(actual - expected) > 80).sum() < 20


def test_drag_in_a_large_diagram_straightens_only_the_arcs_that_stretch(scene, monkeypatch):
    monkeypatch.setattr("bayesdesk.layout.routes._MAX_REROUTED_SEGMENTS", 0)
    network = scene.diagram.network.add("far", parents=["triglyceride0"], position=(0, 700))
    diagram = Diagram(network)
    (detour,) = diagram.get_arc_indices([("triglyceride0", "far")])
    assert len(diagram.routes.get_polyline(detour)) > 2
    rigid = diagram.with_offset(["triglyceride0", "far"], [], QPointF(-30, 0)).routes
    assert np.allclose(rigid.get_polyline(detour), np.add(diagram.routes.get_polyline(detour), [-30, 0]))
    routes = diagram.with_offset(["far"], [], QPointF(0, 50)).routes
    xs, ys = np.array(routes.get_polyline(detour)).T
    assert np.allclose(xs, 0) and ys[-1] == pytest.approx(diagram.get_node_rect("far").top() + 48.5)
    is_other = routes.segment_arcs != detour
    assert (routes.segments[is_other] == diagram.routes.segments[is_other]).all()


def test_canvas_follows_the_preferred_number_format(driver, document, monkeypatch):
    before = driver.canvas.grab_image()
    monkeypatch.setattr("bayesdesk.core.number_display._probability_format", ProbabilityFormat(False, 3))
    assert driver.canvas.grab_image() != before and "0.200" in get_painted_texts(driver)


def test_new_evidence_does_not_repaint_the_arcs(scene, monkeypatch):
    layers = SceneLayers()
    before = render_pixels(layers, scene, Camera())
    monkeypatch.delattr(ScenePainter, "paint_arcs")
    observed = dataclasses.replace(scene, evidence=Evidence({"triglyceride7": "yes"}))
    assert (render_pixels(layers, observed, Camera()) != before).any()
