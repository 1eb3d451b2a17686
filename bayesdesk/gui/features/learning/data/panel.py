"""The Data panel."""

import re

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from bayesdesk.core.errors import DataError
from bayesdesk.core.number_display import format_percent
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column_variables import infer_variables
from bayesdesk.data.matching import match_columns
from bayesdesk.data.profile import DataProfile
from bayesdesk.data.series import read_series_at_row
from bayesdesk.gui.features.learning.data.column_editor import ColumnEditor
from bayesdesk.gui.features.learning.data.file_options import FileOptionsForm
from bayesdesk.gui.features.learning.data.preview import PAGE_ROWS, RecordGrid
from bayesdesk.gui.features.learning.data.session import DatasetPanel
from bayesdesk.gui.features.learning.data.values import MismatchList
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import KeyedComboBox, create_button, set_accessible_name
from bayesdesk.gui.widgets.labels import ElidedLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import (
    create_row,
    create_splitter,
    create_tab_widget,
    create_vertical_layout,
)
from bayesdesk.layout.automatic import ensure_positions
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.network import Network

_HINT = gettext("Open a CSV file or a workbook with one column per variable and one row per record.")


class DataPanel(DatasetPanel):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, _HINT)
        self._profile: DataProfile | None = None
        self.grid = RecordGrid()
        self.column_editor = ColumnEditor(self.session)
        self.mismatch_list = MismatchList(self.session)
        self.notice_view = set_accessible_name(
            QPlainTextEdit(readOnly=True, tabChangesFocus=True), gettext("Notices")
        )
        self.tabs = create_tab_widget(
            gettext("Details"),
            {
                gettext("Column"): self.column_editor,
                gettext("Mismatches"): self.mismatch_list,
                gettext("Notices"): self.notice_view,
            },
        )
        self.grid.row_selected.connect(self._enter_row_as_evidence)
        self.grid.column_selected.connect(self._show_column)
        self.mismatch_list.cell_selected.connect(self._show_cell)
        self.file_options = FileOptionsForm(self.session)
        self._popup = QFrame(self, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
        create_vertical_layout(self._popup, self.file_options, margin=1)
        self.file_options_button = create_button(gettext("Import Options…"), self._show_file_options)
        if isinstance(layout := self.empty_state.layout(), QBoxLayout):
            layout.insertWidget(
                layout.count() - 1, self.file_options_button, alignment=Qt.AlignmentFlag.AlignCenter
            )
        self._splitter = create_splitter({self.grid: 7, self.tabs: 3})
        self._splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        create_vertical_layout(self.body, self._create_toolbar(), self._splitter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Put the details below the records if they would leave them too little width."""
        is_wide = self.width() > 2.5 * self.tabs.minimumSizeHint().width()
        self._splitter.setOrientation(Qt.Orientation.Horizontal if is_wide else Qt.Orientation.Vertical)

    def _create_toolbar(self) -> QWidget:
        workbench = self.workbench
        self.summary_label = ElidedLabel()
        self.page_box = KeyedComboBox(
            gettext("Page"), {}, lambda: self.grid.show_page(self.page_box.currentIndex())
        )
        self.missing_markers_field = QLineEdit()
        self.missing_markers_field.setAccessibleName(gettext("Missing value markers"))
        self.missing_markers_field.setMaximumWidth(84)
        self.missing_markers_field.setToolTip(
            gettext("Missing value markers, separated by commas. A blank cell is always missing.")
        )
        self.missing_markers_field.editingFinished.connect(self._on_missing_markers_edited)
        self.learn_button = create_button(
            gettext("Learn…"),
            lambda: workbench.show_panel("learn"),
            gettext("Learn the structure or the parameters"),
        )
        self.classify_button = create_button(
            gettext("Classify…"), lambda: workbench.show_panel("classifier"), gettext("Predict and validate")
        )
        return create_row(
            create_icon_button(
                "folder-open-outline",
                gettext("Open another data file"),
                lambda: workbench.trigger_action("data.open"),
            ),
            create_icon_button("cog-outline", gettext("Import options"), self._show_file_options),
            create_icon_button("close", gettext("Close the data"), self.session.close),
            self.summary_label,
            self.page_box,
            QLabel(gettext("Missing")),
            self.missing_markers_field,
            self.learn_button,
            self.classify_button,
            stretch=self.summary_label,
        )

    def refresh_view(self) -> None:
        super().refresh_view()
        self.file_options_button.setVisible(bool(self.session.error))

    def show_profile(self, profile: DataProfile) -> None:
        if profile is self._profile and not self.session.is_ready:
            return  # the controls show a setting that is newer than `profile`
        old_profile, self._profile = self._profile, profile
        self.column_editor.show_profile(profile)
        if profile is old_profile:
            return
        cases = profile.cases
        self.grid.show_profile(profile)
        self.mismatch_list.show_profile(profile)
        self.notice_view.setPlainText("\n".join(profile.notices) or gettext("There are no notices."))
        for tab_index, title, template, count in (
            (1, gettext("Mismatches"), gettext("Mismatches ({count:,})"), len(profile.mismatches)),
            (2, gettext("Notices"), gettext("Notices ({count:,})"), len(profile.notices)),
        ):
            self.tabs.setTabText(tab_index, template.format(count=count) if count else title)
        if old_profile is None or old_profile.cases.line_numbers is not cases.line_numbers:
            self.tabs.setCurrentIndex(1 if profile.mismatches else 0)
        page_starts = range(0, len(cases), PAGE_ROWS)
        self.page_box.set_options(
            {
                str(start): gettext("From {row:,}").format(row=cases.line_numbers[start])
                for start in page_starts
            }
        )
        self.page_box.select_key(str(self.grid.record_model.first_row))
        self.page_box.setVisible(len(page_starts) > 1)
        self.missing_markers_field.setText(", ".join(cases.missing))
        self.missing_markers_field.setCursorPosition(0)
        missing_fraction = sum(column_profile.missing_count for column_profile in profile.columns) / (
            len(cases) * len(cases.columns)
        )
        parts = [
            ngettext("{count:,} record", "{count:,} records", len(cases)).format(count=len(cases)),
            gettext("{percent} missing").format(percent=format_percent(missing_fraction))
            if missing_fraction
            else gettext("complete"),
            cases.name,
        ]
        self.summary_label.setText(" · ".join(parts))
        column_count = len(cases.columns)
        column_count_text = ngettext("{count:,} column", "{count:,} columns", column_count).format(
            count=column_count
        )
        self.summary_label.setToolTip(theme.escape_tooltip(f"{self.session.path}\n{column_count_text}"))

    def add_variables(self) -> None:
        """Add a variable without arcs for each usable column that maps to none."""
        profile, target = self.session.profile, self.session.target
        if profile is None:
            raise DataError(gettext("Open data first."))

        def add_new_variables(network: Network) -> Network:
            new_variables, _ = infer_variables(
                profile.cases, target, list(match_columns(network, profile.cases).mappings.values())
            )
            if not new_variables:
                raise DataError(gettext("Every usable column already maps to a variable."))
            return ensure_positions(
                network.replace([*network.variables, *new_variables]), preserve_existing=True
            )

        self.workbench.apply_edit_in_background(gettext("Add Columns as Variables"), add_new_variables)

    def _enter_row_as_evidence(self, row_index: int) -> None:
        profile = self._profile
        if profile is None or not profile.dataset_mapping.mappings or not self.session.is_ready:
            return
        if self.workbench.network.max_lag:
            self._enter_series(profile.cases, row_index)
        else:
            target = self.session.withheld_variable or ""
            self.run_task(
                "",
                lambda job: profile.dataset_mapping.get_evidence(row_index).without_findings(target),
                self._set_evidence,
            )

    def _set_evidence(self, evidence: Evidence) -> None:
        if evidence != self.workbench.evidence:
            self.workbench.set_evidence(gettext("Enter Record as Evidence"), evidence, merge_key="data row")

    def _enter_series(self, cases: CaseTable, row_index: int) -> None:
        """Set the network's series to the one that contains `row_index`, and go to that row's time step."""
        series_column, step = self.session.series_column, 0

        def apply_series(network: Network) -> Network:
            nonlocal step
            series, step = read_series_at_row(network, cases, row_index, series_column)
            return network if series == network.series else network.replace(series=series)

        self.workbench.apply_edit_in_background(
            gettext("Enter Records as Series"),
            apply_series,
            lambda: self.workbench.update_time_step_view(step=step),
            merge_key="data row",
        )

    def _show_column(self, name: str) -> None:
        self.tabs.setCurrentWidget(self.column_editor)
        self.column_editor.select_column(name)

    def _show_cell(self, row_index: int, column_index: int) -> None:
        self.grid.scroll_to_cell(row_index, column_index)
        self.page_box.select_key(str(self.grid.record_model.first_row))

    def _on_missing_markers_edited(self) -> None:
        if self.missing_markers_field.isModified():
            self.missing_markers_field.setModified(False)
            markers = [
                text for text in re.split(r"\s*[,;]\s*", self.missing_markers_field.text().strip()) if text
            ]
            self.session.edit_cases(lambda cases: cases.with_missing(markers))

    def _show_file_options(self) -> None:
        self.file_options.show_dialect()
        self._popup.adjustSize()
        self._popup.move(self.mapToGlobal(QPoint(0, min(self.height() - self._popup.height(), 32))))
        self._popup.show()
