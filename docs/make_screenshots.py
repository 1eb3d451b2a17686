"""Generate docs/images from the real window. Needs Chromium, but no display.

Run it from the checkout: python docs/make_screenshots.py [NAME...]
Each NAME selects the function capture_NAME. By default, all of them run.
"""

import gc
import io
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QSplitter, QTabBar, QWidget
lazy from PIL import Image, ImageQt
lazy from playwright.sync_api import sync_playwright

import bayesdesk as bd
from bayesdesk.gui.shell.main_window import MainWindow
from bayesdesk.gui.widgets import theme
from bayesdesk.model.evidence.evidence_set import EvidenceLike

IMAGE_DIRECTORY = Path(__file__).parent / "images"
AGENARISK_PATH = Path(__file__).parents[1] / "tests/formats/files/garden.cmpx"
WINDOW_SIZE = (1100, 640)
LEFT = Qt.MouseButton.LeftButton


def save_image(name: str, image: Image.Image) -> None:
    """Save `image` as `name`.png, with 256 colors to keep the file small."""
    image = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=8, dither=Image.Dither.NONE)
    image.save(IMAGE_DIRECTORY / f"{name}.png", optimize=True)


def save_browser_screenshot(name: str, path: Path, size: tuple[int, int]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.goto(path.as_uri())
        save_image(name, Image.open(io.BytesIO(page.screenshot())))


class ScreenshotDriver:
    """Operates a new main window, which keeps its settings in `home_directory`."""

    def __init__(self, home_directory: str) -> None:
        os.environ.update(XDG_CONFIG_HOME=home_directory, XDG_STATE_HOME=home_directory)
        self.home_directory = Path(home_directory)
        self.window = MainWindow()
        self.workbench = self.window.workbench
        self.window.resize(*WINDOW_SIZE)
        self.window.show()
        QTest.qWaitForWindowActive(self.window)
        self.wait_until_idle()

    def close(self) -> None:
        for document in self.workbench.documents:
            self.workbench.close_document(document)
        self.window.close()

    def wait_until_idle(self) -> None:
        idle_poll_count = 0
        while idle_poll_count < 20:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.01)
            idle_poll_count = 0 if self.workbench.busy else idle_poll_count + 1

    def open_network(self, network: bd.Network | str, evidence: EvidenceLike | None = None) -> None:
        """Open `network`, or the example of that name, without its notes."""
        network = bd.example(network) if isinstance(network, str) else network
        self.workbench.open_network(network.replace(notes=()), network.name)
        if evidence:
            self.workbench.set_evidence("Observe", evidence)
        self.wait_until_idle()

    def type_lines(self, *lines: str) -> None:
        for line in lines:
            for letter in line:
                QTest.keyClicks(QApplication.focusWidget(), letter)
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        self.wait_until_idle()

    def trigger_action(self, action_id: str) -> None:
        self.workbench.trigger_action(action_id)
        self.wait_until_idle()

    def show_panel(self, panel_id: str) -> QWidget:
        panel = self.workbench.show_panel(panel_id)
        self.wait_until_idle()
        return panel

    def close_cpt_panel(self) -> None:
        self.window.docks.docks["table"].close()

    def resize_panel(self, panel_id: str, size: int) -> None:
        """Drag the inner edge of a panel until the panel spans `size` pixels."""
        area = self.show_panel(panel_id)
        while not isinstance(splitter := area.parentWidget(), QSplitter):
            area = splitter
        is_horizontal = splitter.orientation() == Qt.Orientation.Horizontal
        if index := splitter.indexOf(area):
            splitter.moveSplitter((splitter.width() if is_horizontal else splitter.height()) - size, index)
        else:
            splitter.moveSplitter(size, 1)
        self.wait_until_idle()

    def click_button(self, panel_id: str, text: str) -> None:
        buttons = self.show_panel(panel_id).findChildren(QAbstractButton)
        next(button for button in buttons if button.isVisible() and button.text() == text).click()
        self.wait_until_idle()

    def select_variables(self, *names: str) -> None:
        self.workbench.select_variables(*names)
        self.wait_until_idle()

    def save_screenshot(self, name: str, part: QWidget | None = None) -> None:
        """Save `part`, or the window, as `name`.png."""
        part = part or self.window
        area = QRect(part.mapTo(part.window(), QPoint()), part.size())
        save_image(name, ImageQt.fromqpixmap(part.window().grab(area)))

    def save_dialog_screenshot(self, name: str, action_id: str, tab_index: int | None = None) -> None:
        """Save the dialog that `action_id` opens, at its tab `tab_index`, and close it. It may be modal."""

        def save_and_close() -> None:
            dialog = next(filter(QDialog.isVisible, self.window.findChildren(QDialog)), None)
            if dialog is None:
                QTimer.singleShot(10, save_and_close)
                return
            self.wait_until_idle()
            if tab_index is not None:
                dialog.findChild(QTabBar).setCurrentIndex(tab_index)
                self.wait_until_idle()
            self.save_screenshot(name, dialog)
            dialog.reject()

        QTimer.singleShot(0, save_and_close)
        self.trigger_action(action_id)

    def save_fitted_screenshot(self, name: str) -> None:
        self.trigger_action("canvas.fit")
        self.save_screenshot(name)


def capture_tutorial(driver: ScreenshotDriver) -> None:
    workbench = driver.workbench
    driver.trigger_action("file.new")
    for text, x, y in (("Rain", 220, 80), ("Sprinkler: on, off", 490, 80), ("Grass: wet, dry", 355, 220)):
        QTest.mouseDClick(workbench.canvas, LEFT, pos=QPoint(x, y))
        driver.type_lines(text)
    for parent in ("Rain", "Sprinkler"):
        driver.select_variables(parent, "Grass")
        driver.trigger_action("canvas.draw_arc")
    for name, probabilities in (("Rain", "0.1"), ("Sprinkler", "20%"), ("Grass", "0.99 0.8 0.9 0.01")):
        driver.select_variables(name)
        driver.show_panel("table").setFocus()
        driver.type_lines(*probabilities.split())
    driver.save_screenshot("tutorial-table")
    driver.close_cpt_panel()
    driver.window.resize(1100, 540)
    workbench.set_evidence("Observe", {"Grass": "wet"})
    driver.select_variables("Rain", "Sprinkler")
    driver.trigger_action("explain.map")
    driver.save_fitted_screenshot("tutorial-explained")
    driver.select_variables()
    workbench.bar_dragged.emit("Rain", "yes", 0.5)
    driver.wait_until_idle()
    driver.show_panel("sensitivity").suggestions_page.cards.set_current_row(0)
    driver.wait_until_idle()
    driver.save_screenshot("tutorial-tuned")


def capture_start(driver: ScreenshotDriver) -> None:
    driver.window.resize(1366, 680)
    driver.wait_until_idle()
    driver.save_screenshot("start")


def capture_editor(driver: ScreenshotDriver) -> None:
    driver.window.resize(1366, 540)
    driver.open_network("habitat", {"Shade": 80, "Silt": 5})
    driver.select_variables("Trout")
    driver.trigger_action("explain.next")
    driver.close_cpt_panel()
    driver.save_fitted_screenshot("editor")


def capture_canvas(driver: ScreenshotDriver) -> None:
    driver.open_network("asia", {"xray": "yes"})
    driver.save_fitted_screenshot("canvas")


def capture_submodels(driver: ScreenshotDriver) -> None:
    network = bd.edit.group_nodes(
        bd.example("reliability").replace(requirements=()), ["fan1", "fan2", "cooling"], "Cooling"
    )
    network = bd.edit.group_nodes(network, ["processor1", "processor2", "processing"], "Processors")
    network = bd.edit.update_group(network, "Cooling", collapsed=False)
    driver.open_network(
        bd.edit.add_node_set(network, "Spare parts", ["fan1", "fan2", "disk"], color="#46b36b")
    )
    driver.trigger_action("canvas.lay_out")
    driver.save_fitted_screenshot("submodels")


def capture_tables(driver: ScreenshotDriver) -> None:
    beam = bd.Network().add("load", ["0-50", "50-100", "100-150", "150-200"], table=[0.4, 0.3, 0.2, 0.1])
    beam = beam.add("fails", parents=["load"], table=bd.expression("load > Normal(160, 25)"))
    for image_name, network, variable in (
        ("cpt", "asia", "dysp"),
        ("noisy-or", "sore_throat", "sore_throat"),
        ("ranked", "habitat", "Habitat"),
        ("expression", beam, "fails"),
    ):
        driver.open_network(network)
        driver.select_variables(variable)
        driver.show_panel("table")
        driver.save_screenshot(image_name, driver.window.docks.docks["table"].container)


def capture_continuous(driver: ScreenshotDriver) -> None:
    driver.window.resize(1100, 500)
    driver.open_network("load_and_strength", {"fails": "yes"})
    driver.show_panel("posteriors")
    driver.save_fitted_screenshot("continuous")


def capture_dynamic(driver: ScreenshotDriver) -> None:
    umbrella = bd.example("umbrella")
    sightings = {"umbrella": ["yes", "yes", "no", "yes", "yes", None, "no", "no"]}
    driver.open_network(umbrella.replace(series=bd.as_series(umbrella, sightings)))
    driver.resize_panel("timeline", 290)
    driver.save_fitted_screenshot("timeline")


def capture_evidence(driver: ScreenshotDriver) -> None:
    driver.open_network("sprinkler", {"wet": "yes", "sprinkler": bd.Do("no"), "cloudy": [0.8, 0.3]})
    driver.show_panel("evidence")
    driver.save_fitted_screenshot("evidence")


def capture_scenarios(driver: ScreenshotDriver) -> None:
    driver.window.resize(1366, 700)
    driver.open_network(bd.edit.pin_outputs(bd.example("asia"), ["lung", "tub", "bronc"]))
    driver.trigger_action("scenarios.compare")
    driver.resize_panel("cases", 700)
    driver.save_fitted_screenshot("scenarios")


def capture_decisions(driver: ScreenshotDriver) -> None:
    driver.window.resize(1280, 640)
    driver.open_network("oil_wildcatter")
    driver.select_variables("drill")
    driver.trigger_action("decisions.policy")
    driver.close_cpt_panel()
    driver.resize_panel("decisions", 520)
    driver.save_fitted_screenshot("decisions")


def save_analysis_screenshot(
    driver: ScreenshotDriver, image_name: str, evidence: EvidenceLike, selection: list[str], action_id: str
) -> None:
    driver.open_network("asia", evidence)
    driver.select_variables(*selection)
    driver.trigger_action(action_id)
    driver.close_cpt_panel()
    driver.save_fitted_screenshot(image_name)


def capture_impact(driver: ScreenshotDriver) -> None:
    save_analysis_screenshot(driver, "impact", {"xray": "yes", "smoke": "no"}, ["lung"], "explain.why")


def capture_independence(driver: ScreenshotDriver) -> None:
    save_analysis_screenshot(driver, "d-separation", {"xray": "yes"}, ["tub", "lung"], "independence.trails")


def capture_tornado(driver: ScreenshotDriver) -> None:
    save_analysis_screenshot(driver, "tornado", {"xray": "yes"}, ["lung"], "sensitivity.tornado")


def capture_junction_tree(driver: ScreenshotDriver) -> None:
    save_analysis_screenshot(driver, "junction-tree", {}, ["either"], "panel.junction_tree")


def capture_sampling(driver: ScreenshotDriver) -> None:
    driver.window.resize(1280, 740)
    driver.open_network("asia", {"xray": "yes"})
    driver.select_variables("lung")
    driver.resize_panel("sampling", 540)
    driver.close_cpt_panel()
    driver.save_fitted_screenshot("sampling")


def capture_absorb(driver: ScreenshotDriver) -> None:
    driver.open_network(bd.example("pregnancy").replace(requirements=()))
    driver.select_variables("progesterone")
    driver.close_cpt_panel()
    driver.trigger_action("structure.bypass")
    driver.save_fitted_screenshot("absorb")


def capture_dialogs(driver: ScreenshotDriver) -> None:
    driver.open_network("asia", {"xray": "yes"})
    driver.save_dialog_screenshot("template", "file.template", tab_index=2)
    driver.save_dialog_screenshot("print", "file.print")


def capture_page(driver: ScreenshotDriver) -> None:
    path = driver.home_directory / "asia.html"
    bd.save_page(bd.example("asia").replace(notes=()), path, {"xray": "yes"}, outputs=["lung", "tub"])
    save_browser_screenshot("page", path, WINDOW_SIZE)


def capture_notebook(driver: ScreenshotDriver) -> None:
    network, evidence = bd.example("sprinkler").replace(notes=()), {"wet": "yes"}
    result, path = bd.Engine(network).query(evidence), driver.home_directory / "outputs.html"
    path.write_text(
        "<style>body {display: flex; gap: 40px; font: 13px sans-serif} td, th {padding: 4px 10px}</style>"
        f"{network.draw(result, evidence)._repr_svg_()}{result._repr_html_()}",
        "utf-8",
    )
    save_browser_screenshot("notebook", path, (900, 400))


def capture_formula(driver: ScreenshotDriver) -> None:
    driver.open_network("asia", {"smoke": "yes"})
    QTest.keyClicks(driver.show_panel("formulas").field, "xray=yes or dysp=yes")
    driver.save_fitted_screenshot("formula")


def capture_saving(driver: ScreenshotDriver) -> None:
    path = driver.home_directory / "garden.bif"
    bd.save(bd.Network().add("wet", table=[0.3, 0.7]), path)
    driver.window.opener.open_files([path])
    driver.wait_until_idle()
    driver.workbench.apply_edit("Label", lambda net: bd.edit.update_variable(net, "wet", label="Wet grass"))
    driver.workbench.apply_edit("Colour", lambda net: bd.edit.update_variable(net, "wet", color="#46b36b"))
    driver.save_dialog_screenshot("saving", "file.save")


def capture_importing(driver: ScreenshotDriver) -> None:
    driver.window.opener.open_files([AGENARISK_PATH])
    driver.wait_until_idle()
    driver.show_panel("cases")
    driver.save_fitted_screenshot("importing")


def capture_uncertainty(driver: ScreenshotDriver) -> None:
    driver.open_network("pilot_study", {"lab": "positive"})
    driver.select_variables("infected")
    driver.trigger_action("uncertainty.interval")
    driver.close_cpt_panel()
    driver.save_fitted_screenshot("uncertainty")


def capture_versions(driver: ScreenshotDriver) -> None:
    path = driver.home_directory / "asia.bayes"
    bd.save(bd.example("asia").replace(notes=()), path)
    driver.window.opener.open_files([path])
    driver.wait_until_idle()
    driver.workbench.apply_edit("Edit", lambda network: bd.edit.set_table(network, "smoke", [0.3, 0.7]))
    driver.workbench.apply_edit("Edit", lambda network: bd.edit.rename_variable(network, "dysp", "dyspnoea"))
    driver.workbench.apply_edit("Edit", lambda network: bd.edit.add_arc(network, "smoke", "tub"))
    driver.window.resize(1366, 640)
    driver.trigger_action("versions.compare_saved")
    driver.resize_panel("versions", 720)
    driver.save_fitted_screenshot("versions")


def capture_diagnosis(driver: ScreenshotDriver) -> None:
    network = bd.edit.mark_faults(bd.example("asia"), ["tub", "lung", "bronc"])
    driver.open_network(
        bd.edit.mark_observations(network, ["asia", "smoke", "xray", "dysp"]), {"dysp": "yes"}
    )
    driver.show_panel("diagnosis")
    driver.save_fitted_screenshot("diagnosis")


def capture_learning(driver: ScreenshotDriver) -> None:
    driver.window.resize(1180, 640)
    driver.trigger_action("data.sample_structure")
    driver.show_panel("data")
    driver.save_screenshot("data")
    driver.click_button("learn", "Learn Structure")
    driver.save_screenshot("learning")


def capture_classifier(driver: ScreenshotDriver) -> None:
    driver.trigger_action("data.sample_classifier")
    panel = driver.show_panel("classifier")
    for box, text in zip(panel.findChildren(QComboBox), ("Illness", "Tree-augmented"), strict=False):
        box.setCurrentIndex(box.findText(text, Qt.MatchFlag.MatchStartsWith))
        box.activated.emit(box.currentIndex())
    driver.click_button("classifier", "Validate")
    driver.save_screenshot("classifier")


def main() -> None:
    gc.disable()  # a collection on a worker thread would free Qt objects there
    captures = {
        name.removeprefix("capture_"): function
        for name, function in globals().items()
        if name.startswith("capture_")
    }
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    application.setFont(QFont("DejaVu Sans", 9))
    application.setDoubleClickInterval(0)  # panels would otherwise open on a timer after each click
    theme.apply_scheme("light")
    for name in sys.argv[1:] or captures:
        with tempfile.TemporaryDirectory() as home, closing(ScreenshotDriver(home)) as driver:
            captures[name](driver)


if __name__ == "__main__":
    main()
