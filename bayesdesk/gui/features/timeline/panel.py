"""The Timeline panel."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSlider, QSpinBox, QSplitter, QWidget

from bayesdesk.core.errors import ImpossibleStepError, TooBigError
from bayesdesk.core.job import Job
from bayesdesk.core.number_display import format_log_probability
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.timeline import series_editing
from bayesdesk.gui.features.timeline.grid import TimelineGrid
from bayesdesk.gui.features.timeline.plot import TimelinePlot
from bayesdesk.gui.features.timeline.timeline_data import TimelineData
from bayesdesk.gui.framework.labelling import format_error
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_state_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.labels import ElidedLabel, EmptyState, create_icon_button
from bayesdesk.gui.widgets.layouts import ContentStack, create_column, create_row, create_splitter
from bayesdesk.gui.widgets.pickers import Picker
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.session.changes import find_current_name
from bayesdesk.session.time_steps import TemporalInferenceCache
lazy from bayesdesk.inference.dynamic.results import LikeliestPath

type ViterbiResult = tuple[Mapping[int, LikeliestPath], str]
"""The paths by order, and the error message if one could not be computed."""

_MAX_PREDICTION_STEPS = 1_000_000
_MAX_TITLE_LENGTH = 14
_NOT_DYNAMIC_MESSAGE = gettext("This is not a dynamic network")


class TimelinePanel(Panel):
    refreshes_on_snapshot = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._path_query_key: tuple[TemporalInferenceCache, tuple[int, ...]] | None = None
        self._viterbi_result: ViterbiResult = ({}, "")
        self._plotted_variable: Node | None = None
        self._selection: tuple[str, ...] = ()
        """The selection at the last refresh. Only a change of it replaces `_plotted_variable`."""
        self.grid, self.plot = TimelineGrid(workbench), TimelinePlot()
        self.caption = ElidedLabel(tone="muted")
        self.variable_picker = Picker(gettext("Variable to plot"))
        self.empty_state = EmptyState(
            _NOT_DYNAMIC_MESSAGE,
            "",
            gettext("Add Temporal Arc…"),
            lambda: workbench.trigger_action("time.add_arc"),
        )
        controls = create_row(*self._create_series_buttons(), *self._create_controls(), stretch=self.slider)
        self.body = ContentStack(create_column(controls, self._create_views()), self.empty_state)
        self.stack_widgets(self.body)
        self.setFocusProxy(self.grid)
        self.plot.step_selected.connect(lambda step: workbench.update_time_step_view(step=step))
        self.variable_picker.name_selected.connect(self._plot_variable)
        self.grid.verticalHeader().sectionClicked.connect(self._plot_row)
        workbench.document_switched.connect(self._clear_paths)
        bind_state_to_document(
            workbench, lambda: (self._plotted_variable, self._selection), self._restore_plot_state
        )

    def _restore_plot_state(self, state: tuple[Node | None, tuple[str, ...]]) -> None:
        self._plotted_variable, self._selection = state

    def _create_series_buttons(self) -> list[QWidget]:
        workbench = self.workbench
        self.load_button = create_button(
            gettext("Load…"),
            lambda: series_editing.import_series(workbench),
            gettext("Load a series from a file with one row per time step."),
        )
        self.paste_button = create_icon_button(
            "content-paste", gettext("Paste findings, starting at the current step"), self.grid.paste_findings
        )
        self.clear_button = create_icon_button(
            "eraser", gettext("Clear the series"), lambda: series_editing.clear_series(workbench)
        )
        self.export_button = create_icon_button(
            "file-export-outline",
            gettext("Export Table"),
            lambda: series_editing.export_beliefs(workbench, self.grid.timeline_model.timeline_data),
        )
        return [self.load_button, self.paste_button, self.clear_button, self.export_button]

    def _create_controls(self) -> list[QWidget]:
        set_time_step_view = self.workbench.update_time_step_view
        self.step_spinbox = QSpinBox(prefix=gettext("Step "))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMinimumWidth(60)
        for control in (self.step_spinbox, self.slider):
            control.valueChanged.connect(lambda step: set_time_step_view(step=step))
        self.belief_kind_combo = QComboBox()
        self.belief_kind_combo.addItems([gettext("Smoothed"), gettext("Filtered")])
        self.belief_kind_combo.setToolTip(
            gettext(
                "Smoothed beliefs use all findings. Filtered beliefs use the findings up to their time step."
            )
        )
        self.belief_kind_combo.activated.connect(lambda index: set_time_step_view(smoothed=index == 0))
        self.horizon_spinbox = QSpinBox(prefix=gettext("Predict "), minimum=1, maximum=_MAX_PREDICTION_STEPS)
        for box in (self.step_spinbox, self.horizon_spinbox):
            box.setKeyboardTracking(False)
        self.horizon_spinbox.valueChanged.connect(lambda horizon: set_time_step_view(horizon=horizon))
        self.order_combo = QComboBox()
        self.order_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.order_combo.setToolTip(
            gettext(
                "Compare with the Viterbi path of a lower order j, in which each variable uses its CPT of "
                "step j at all later steps."
            )
        )
        self.order_combo.activated.connect(self.request_refresh)
        self.unroll_button = create_button(
            gettext("Unroll…"), lambda: self.workbench.trigger_action("time.unroll")
        )
        controls: dict[str, QWidget] = {
            gettext("Step"): self.step_spinbox,
            gettext("Step on the canvas"): self.slider,
            gettext("Beliefs"): self.belief_kind_combo,
            gettext("Prediction horizon"): self.horizon_spinbox,
            gettext("Viterbi path to compare with"): self.order_combo,
        }
        for name, widget in controls.items():
            widget.setAccessibleName(name)
        return [*controls.values(), self.unroll_button]

    def _create_views(self) -> QSplitter:
        self.zoom_out_button = create_icon_button(
            "magnify-minus-outline", gettext("Plot more steps"), lambda: self.plot.zoom_steps(4)
        )
        zoom_in_button = create_icon_button(
            "magnify-plus-outline", gettext("Plot fewer steps"), lambda: self.plot.zoom_steps(0.25)
        )
        heading = create_row(
            self.variable_picker, self.caption, self.zoom_out_button, zoom_in_button, stretch=self.caption
        )
        return create_splitter({self.grid: 10, create_column(heading, self.plot): 8})

    def refresh_view(self) -> None:
        workbench, document, snapshot = self.workbench, self.workbench.document, self.workbench.snapshot
        if document is None or not document.network.max_lag:
            hint = gettext("Add a temporal arc, whose parent is in an earlier time step.")
            if workbench.network.series:
                hint += " " + gettext("The network's series is kept until then.")
            self.body.show_message(_NOT_DYNAMIC_MESSAGE, hint)
            return self.grid.set_timeline_data(TimelineData())
        self.body.show_content()
        self._populate_orders(document.network.max_lag)
        inference_cache = workbench.temporal_cache
        if inference_cache is not None:
            self._find_paths(inference_cache)
        beliefs = snapshot.beliefs if snapshot else None
        if inference_cache is None and beliefs is None:
            self._clear_paths()
        timeline_data = TimelineData(
            document.network,
            document.time_step_view,
            beliefs,
            self._viterbi_result[0],
            stale=inference_cache is None,
        )
        self.grid.set_timeline_data(timeline_data)
        self._update_variable_picker(document.network)
        self._update_controls(timeline_data)
        return self._update_plot(timeline_data)

    def _update_variable_picker(self, network: Network) -> None:
        selection = self.workbench.selection
        if selection and selection != self._selection:
            self.grid.scroll_to_variable(selection[-1])
            self._plotted_variable = network[selection[-1]]
        self._selection = selection
        titles = [variable.title for variable in network.variables]
        self.variable_picker.set_choices(list(network), titles)
        self.variable_picker.setMinimumContentsLength(min(max(map(len, titles)), _MAX_TITLE_LENGTH))
        name = find_current_name(network, self._plotted_variable) if self._plotted_variable else None
        self._plotted_variable = network[name] if name else network.variables[0]
        if self.variable_picker.name != self._plotted_variable.name:  # preserves text being typed
            self.variable_picker.set_name(self._plotted_variable.name)

    def _update_controls(self, timeline_data: TimelineData) -> None:
        last_step, step = timeline_data.step_count - 1, timeline_data.time_step_view.step
        for control in (self.step_spinbox, self.slider):
            if (control.maximum(), control.value()) != (last_step, step):
                with QSignalBlocker(control):
                    control.setMaximum(last_step)
                    control.setValue(step)
        self.slider.setPageStep(max(timeline_data.step_count // 20, 1))
        if self.horizon_spinbox.value() != timeline_data.time_step_view.horizon:
            self.horizon_spinbox.setValue(timeline_data.time_step_view.horizon)
        self.belief_kind_combo.setCurrentIndex(0 if timeline_data.time_step_view.smoothed else 1)
        self.clear_button.setEnabled(bool(timeline_data.network.series))

    def _update_plot(self, timeline_data: TimelineData) -> None:
        self.plot.set_timeline_data(timeline_data, self.variable_picker.name or "")
        parts = []
        for order, path in timeline_data.paths.items() if timeline_data.network.series else ():
            template = (
                gettext("{marker} order {order}: {probability}")
                if len(timeline_data.paths) > 1
                else gettext("{marker} Viterbi path: P = {probability}")
            )
            marker = "●" if order == timeline_data.network.max_lag else "○"
            probability = format_log_probability(path.log_probability, 3)
            parts.append(template.format(marker=marker, order=order, probability=probability))
        text = "   ".join(filter(None, [*parts, self._viterbi_result[1]]))
        self.caption.setText(text)
        self.caption.setToolTip(theme.escape_tooltip(text))

    def _plot_row(self, row: int) -> None:
        """Plot the variable of `row`. Cell clicks do not: the observed variable is rarely the target."""
        self._plot_variable(self.grid.timeline_model.rows[row][0])

    def _plot_variable(self, name: str) -> None:
        self._plotted_variable = self.workbench.network.get(name)
        self.request_refresh()

    def _populate_orders(self, order: int) -> None:
        if self.order_combo.count() != order:
            self.order_combo.clear()
            self.order_combo.addItem(gettext("One path"))
            for lower_order in range(1, order):
                self.order_combo.addItem(gettext("Versus order {order}").format(order=lower_order))
            self.order_combo.setCurrentIndex(min(1, order - 1))
        self.order_combo.setVisible(order > 1)

    def _find_paths(self, inference_cache: TemporalInferenceCache) -> None:
        network = self.workbench.network
        orders = tuple(filter(None, (network.max_lag, self.order_combo.currentIndex())))
        if self._path_query_key == (inference_cache, orders):
            return

        def compute_paths(job: Job) -> ViterbiResult:
            paths: dict[int, LikeliestPath] = {}
            try:
                for order in orders:
                    paths[order] = inference_cache.get_viterbi_path(order, job)
            except (TooBigError, ImpossibleStepError) as error:
                return paths, gettext("There is no Viterbi path of order {order}. {error}").format(
                    order=order, error=format_error(error, network)
                )
            return paths, ""

        self._clear_paths()
        self._path_query_key = inference_cache, orders
        self.run_task(gettext("Computing the Viterbi path"), compute_paths, self._show_paths)

    def _show_paths(self, paths: ViterbiResult) -> None:
        self._viterbi_result = paths
        self.request_refresh()

    def _clear_paths(self) -> None:
        self._path_query_key, self._viterbi_result = None, ({}, "")
