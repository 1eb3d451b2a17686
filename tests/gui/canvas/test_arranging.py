import numpy as np
from PySide6.QtCore import QPoint

import bayesdesk as bd
from bayesdesk.gui.canvas.scene_view import SceneView
from bayesdesk.gui.rendering.diagram import Arc, Diagram
from bayesdesk.gui.rendering.images import build_drawing
from bayesdesk.gui.rendering.scene import Scene
from tests.layout.test_layout import build_network, generate_network
from tests.support.geometry import find_obstructed_arcs, find_overlaps


def build_column(node_count):
    """Return nodes in one column, each with an arc that has to pass the next node."""
    families = [[child - 2] if child > 1 else [] for child in range(node_count)]
    return build_network(families, [(0.0, 140.0 * row) for row in range(node_count)])


def test_arc_avoids_a_node_that_is_dragged_onto_it_and_stays_clickable(driver):
    driver.open_network(build_network([[], [], [0]], [(0.0, 0.0), (300.0, 150.0), (0.0, 300.0)]))
    canvas = driver.canvas
    start = canvas.get_title_point("n1")
    canvas.drag(start, start + canvas.map_to_screen(0, 0) - canvas.map_to_screen(300, 0), release=False)
    dragged_routes = canvas.view.scene.diagram.routes
    assert len(dragged_routes.segments) > 1 and not find_obstructed_arcs(dragged_routes)
    driver.keyboard.press_keys("Esc")
    canvas.drag_node("n1", canvas.map_to_screen(0, 0) - canvas.map_to_screen(300, 0) + QPoint(1, 0))
    assert len(canvas.view.diagram.routes.segments) > 1 and not find_obstructed_arcs(
        canvas.view.diagram.routes
    )
    canvas.click(canvas.map_to_screen(*canvas.view.diagram.routes.get_polyline(0)[4]))
    assert canvas.view.scene.selected_arcs == {Arc("n0", "n2")}


def test_large_diagram_is_routed_after_it_appears(qtbot):
    view = SceneView()  # a document would run inference, which may first compile its kernels
    qtbot.addWidget(view)
    view.show_scene(Scene(diagram := Diagram(build_column(170))))
    view.grab()
    assert not diagram.routes.is_final
    qtbot.waitUntil(lambda: diagram.routes.is_final, timeout=60_000)
    assert not find_obstructed_arcs(diagram.routes)


def test_export_has_the_final_routes(qapp):
    diagram = Diagram(build_column(170))
    assert find_obstructed_arcs(diagram.routes)
    build_drawing(Scene(diagram))
    assert not find_obstructed_arcs(diagram.routes)


def test_canvas_draws_the_routes_of_compute_layout(qapp):
    layout = bd.compute_layout(generate_network(30).add_utility("gain", ["n3", "n20"], [0, 1, 2, 3]))
    diagram = Diagram(layout.network)
    for index in range(len(diagram.arcs)):
        assert np.allclose(diagram.routes.get_polyline(index), layout.routes[diagram.get_arc(index)[:2]])


def test_layout_in_the_compact_view_leaves_space_for_the_bars(driver):
    driver.open_network(build_network([[]] + [[0]] * 12, [(300.0 * x, 0.0) for x in range(13)]))
    driver.keyboard.press_keys("Ctrl+B", "Ctrl+Shift+L")
    assert np.ptp(driver.canvas.view.diagram.boxes[:, 1]) > 0
    assert not find_overlaps(driver.canvas.view.diagram.boxes)
    driver.keyboard.press_keys("Ctrl+B")
    assert not find_overlaps(driver.canvas.view.diagram.boxes)


def test_direction_applies_to_the_selection_in_one_undo_step(driver, document):
    before = document.network
    driver.canvas.select_nodes("wet", "slip")
    driver.run_in_palette("Lay Out Left to Right")
    after = document.network
    assert after["wet"].position[0] < after["slip"].position[0]
    assert all(after[name].position == before[name].position for name in ("rain", "hose"))
    driver.keyboard.press_keys("Ctrl+Z")
    assert document.network == before
