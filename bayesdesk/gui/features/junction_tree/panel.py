"""The Junction Tree panel: the tree and the moral graph, each linked to the canvas."""

from collections.abc import Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QCheckBox

from bayesdesk.analysis.junction_tree import JunctionTree, build_junction_tree
from bayesdesk.core.errors import LimitError
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.gui.features.junction_tree.graph import EdgeKind, Graph, lay_out_moral_graph, lay_out_tree
from bayesdesk.gui.features.junction_tree.painting import build_graph_drawing
from bayesdesk.gui.features.junction_tree.view import ZOOM_STEP, GraphView
from bayesdesk.gui.framework.page import Page, PagedPanel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.rendering.overlay import Overlay
from bayesdesk.gui.widgets.drawing import Drawing
from bayesdesk.gui.widgets.factories import create_popup_menu
from bayesdesk.gui.widgets.figure_export import add_figure_actions, compose_figure, create_figure_button
from bayesdesk.gui.widgets.labels import ElidedLabel, TextLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import create_column, create_row
from bayesdesk.inference.elimination_steps import format_count
from bayesdesk.layout.arrangement import LayoutOptions
from bayesdesk.model.network import Network
from bayesdesk.session.changes import ChangeKind

_MIN_VIEWPORT_SIDE = 400


class GraphPage(Page):
    """Subclasses implement `lay_out_graph`, `describe_tree` and `on_box_selected`."""

    invalidating_changes = ChangeKind.STRUCTURE
    title: str
    option_text: str
    hint: str
    decomposes_tables = False

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.view = view = GraphView(self.title)
        view.box_selected.connect(self.on_box_selected)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._open_menu)
        self.option_checkbox = QCheckBox(self.option_text)
        self.option_checkbox.setChecked(True)
        self.option_checkbox.clicked.connect(lambda: self.resubmit_query())
        self.summary_label, self.detail_label = TextLabel(), ElidedLabel(tone="muted")
        toolbar = create_row(
            self.option_checkbox,
            None,
            create_icon_button(
                "magnify-minus-outline", gettext("Zoom out"), lambda: view.zoom_by(ZOOM_STEP**-2)
            ),
            create_icon_button(
                "magnify-plus-outline", gettext("Zoom in"), lambda: view.zoom_by(ZOOM_STEP**2)
            ),
            create_icon_button("fit-to-screen-outline", gettext("Zoom to fit"), view.zoom_to_fit),
            create_figure_button(self.build_drawing),
        )
        self.build_layout([], create_column(toolbar, self.summary_label, view, self.detail_label))
        self.setFocusProxy(view)
        self._marked_selection: tuple[str, ...] | None = None

    def lay_out_graph(
        self, tree: JunctionTree, network: Network, options: LayoutOptions, is_checked: bool, job: Job
    ) -> Graph:
        """Return the graph to show. This runs on a worker thread."""
        raise NotImplementedError

    def describe_tree(self, tree: JunctionTree) -> tuple[str, Mapping[EdgeKind, str]]:
        """Return the summary and the legend."""
        raise NotImplementedError

    def on_box_selected(self, index: int) -> None:
        raise NotImplementedError

    def build_drawing(self) -> Drawing:
        assert self.view.graph is not None
        title = ": ".join(filter(None, (self.title, self.workbench.network.name)))
        return compose_figure(
            build_graph_drawing(self.view.graph, title, self.view.legend), self.summary_label.text()
        )

    def refresh_view(self) -> None:
        super().refresh_view()
        if self.workbench.selection != self._marked_selection and self.results.content.isEnabled():
            self.mark_selection()

    def request_result(self) -> None:
        network, is_checked = self.workbench.network, self.option_checkbox.isChecked()
        if not any(node.accepts_evidence for node in network.variables):
            return self.show_message(gettext("No variables yet"))
        options = LayoutOptions(
            viewport=(max(self.width(), _MIN_VIEWPORT_SIDE), max(self.height() - 120, _MIN_VIEWPORT_SIDE))
        )

        def compute_graph(job: Job) -> tuple[JunctionTree, Graph]:
            tree = build_junction_tree(network, decompose=self.decomposes_tables, job=job)
            return tree, self.lay_out_graph(tree, network, options, is_checked, job)

        return self.submit_graph_query(self.title, compute_graph, lambda outcome: self._show_graph(*outcome))

    def mark_selection(self) -> None:
        """Mark the boxes that contain a selected variable."""
        self._marked_selection = self.workbench.selection
        self.set_canvas_overlay(None)
        self.detail_label.setText(self.hint)
        if self.view.graph is not None:
            self.view.mark_boxes(self.view.graph.find_boxes_with(self.workbench.selection))

    def _show_graph(self, tree: JunctionTree, graph: Graph) -> None:
        summary, legend = self.describe_tree(tree)
        self.summary_label.setText(summary)
        self.show_result()
        self.view.show_graph(graph, legend)
        self.mark_selection()

    def _open_menu(self, point: QPoint) -> None:
        menu = create_popup_menu(self)
        add_figure_actions(menu, self, self.build_drawing)
        menu.popup(self.view.mapToGlobal(point))


class TreePage(GraphPage):
    title = gettext("Junction Tree")
    option_text = gettext("Separators")
    hint = gettext("Select a clique to mark its variables, or a variable to mark its cliques.")
    decomposes_tables = True

    def lay_out_graph(
        self, tree: JunctionTree, network: Network, options: LayoutOptions, is_checked: bool, job: Job
    ) -> Graph:
        if not tree.cliques:
            raise LimitError(gettext("The junction tree is intractable for every order that was tried."))
        return lay_out_tree(tree, network, options, is_checked, job)

    def describe_tree(self, tree: JunctionTree) -> tuple[str, Mapping[EdgeKind, str]]:
        sentences = [
            ngettext(
                "Treewidth {treewidth}. {count:,} clique with {cells} cells.",
                "Treewidth {treewidth}. {count:,} cliques with {cells} cells; the largest has {largest}.",
                len(tree.cliques),
            ).format(
                treewidth=tree.treewidth,
                count=len(tree.cliques),
                cells=format_count(sum(clique.cells for clique in tree.cliques)),
                largest=format_count(tree.cliques[0].cells),
            )
        ]
        network = self.workbench.network
        if any(name not in network for name in tree.variables):
            sentences.append(gettext("Compact CPTs are split by auxiliary variables, marked with #."))
        if network.has_continuous_variables:
            sentences.append(gettext("Continuous variables add no cells."))
        return " ".join(sentences), {}

    def on_box_selected(self, index: int) -> None:
        if index < 0 or self.view.graph is None:
            self.mark_selection()
            return
        box = self.view.graph.boxes[index]
        self.view.mark_boxes([index], index)
        self.detail_label.setText(box.description)
        names = [name for name in box.variables if name in self.workbench.network]
        self.set_canvas_overlay(Overlay(title=box.heading or gettext("Separator"), highlighted_nodes=names))
        for name in names:  # each scrolls the minimum distance, so neighbours stay in view
            if self.workbench.canvas is not None:
                self.workbench.canvas.scroll_to_node(name)


class MoralGraphPage(GraphPage):
    title = gettext("Moral Graph")
    option_text = gettext("Fill-in edges")
    hint = gettext("Moral edges join the parents of a child. Fill-in edges triangulate the graph.")

    def lay_out_graph(
        self, tree: JunctionTree, network: Network, options: LayoutOptions, is_checked: bool, job: Job
    ) -> Graph:
        return lay_out_moral_graph(tree, network, options, is_checked, job)

    def describe_tree(self, tree: JunctionTree) -> tuple[str, Mapping[EdgeKind, str]]:
        legend = {
            EdgeKind.PLAIN: gettext("Arcs ({count:,})").format(count=len(tree.arcs)),
            EdgeKind.MORAL: gettext("Moral edges ({count:,})").format(count=len(tree.moral_edges)),
        }
        if tree.treewidth is None:
            return gettext("No tractable triangulation was found."), legend
        if self.option_checkbox.isChecked():
            legend[EdgeKind.FILL_IN] = gettext("Fill-in edges ({count:,})").format(
                count=len(tree.fill_in_edges)
            )
        return gettext("The triangulated graph has treewidth {treewidth}.").format(
            treewidth=tree.treewidth
        ), legend

    def mark_selection(self) -> None:
        super().mark_selection()
        if len(self.view.marked) == 1:
            self.view.mark_boxes(self.view.marked, *self.view.marked)

    def on_box_selected(self, index: int) -> None:
        if self.view.graph is not None:
            self.workbench.select_variables(*(self.view.graph.boxes[index].variables if index >= 0 else ()))


class JunctionTreePanel(PagedPanel):
    empty_state_hint = gettext("The junction tree and the moral graph of the network appear here.")

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.tree_page, self.moral_page = TreePage(workbench), MoralGraphPage(workbench)
        self.build_layout(
            {
                "tree": (self.tree_page.title, self.tree_page),
                "moral_graph": (self.moral_page.title, self.moral_page),
            }
        )
