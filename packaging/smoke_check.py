"""Smoke-test an installed or built bayesdesk, with an empty home directory and a minimal environment.

Run it on Linux, with Xvfb and xdotool, from an environment that has the same version of bayesdesk:

    python packaging/smoke_check.py dist/bayesdesk/bayesdesk
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from virtual_screen import Screen, start_virtual_screen

import bayesdesk as bd
from bayesdesk.cli.registry import COMMANDS
from bayesdesk.formats.registry import FORMATS
from bayesdesk.gui.widgets.theme import LIGHT
from bayesdesk.model.tables.full import FullTable
from bayesdesk.templates.examples import list_examples


def check_condition(condition: object, message: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {message}")


def wait_until(condition: Callable[[], object], description: str, timeout: float = 180) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        check_condition(time.monotonic() < deadline, f"waited {timeout} s for {description}")
        time.sleep(0.04)


@contextmanager
def report_duration(title: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    print(f"ok {time.monotonic() - start:6.2f} s  {title}", flush=True)


@dataclass(frozen=True)
class ProgramDriver:
    program: Path
    home: Path
    screen: Screen
    screenshot_directory: Path

    @property
    def environment(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    def run_command(self, *arguments: str | Path, status: int = 0) -> str:
        """Run the program and return its standard output, or its standard error if `status` is not 0."""
        command = [self.program, *arguments]
        process = subprocess.run(command, cwd=self.home, env=self.environment, capture_output=True, text=True)
        check_condition(
            process.returncode == status, f"{arguments} ended with {process.returncode}:\n{process.stderr}"
        )
        return process.stderr if status else process.stdout

    @property
    def is_frozen(self) -> bool:
        return (self.program.parent / "_internal").is_dir()

    def get_cache_timestamps(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.home.glob(".cache/bayesdesk/**/*.nb?")}

    def list_processes(self) -> list[psutil.Process]:
        candidates = psutil.process_iter(["environ"])
        return [
            process for process in candidates if (process.info["environ"] or {}).get("HOME") == str(self.home)
        ]

    @contextmanager
    def run_editor(self, *files: str | Path, kill: bool = False) -> Iterator[None]:
        """Run the editor during the block, and check that it prints nothing and leaves no process running."""
        log = self.home / "printed.txt"
        environment = self.environment | {"DISPLAY": self.screen.display}
        with log.open("w") as output:
            window = subprocess.Popen([self.program, *files], cwd=self.home, env=environment, stderr=output)
        try:
            yield
            if kill:
                wait_until(
                    lambda: self.is_frozen or len(self.list_processes()) > 1, "the process that compiles"
                )
                window.kill()
            else:
                self.press_keys("ctrl+q")
                wait_until(lambda: window.poll() is not None, "the editor to quit")
                check_condition(window.returncode == 0, f"the editor ended with {window.returncode}")
            wait_until(lambda: not self.list_processes(), "the editor's other processes to end", timeout=5)
        except SystemExit:
            self.save_screenshot("failure")
            raise
        finally:
            for process in self.list_processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            print(log.read_text(), end="")
        check_condition(not log.read_text(), "the editor printed the text above")

    def press_keys(self, keys: str, window: str = "bayesdesk$") -> None:
        wait_until(lambda: self.screen.focus_window(window), f"the window {window}")
        time.sleep(0.5)  # Qt ignores shortcuts until it receives the activation event
        self.screen.run_xdotool("key", keys)

    def run_palette_command(self, text: str) -> None:
        """Run the command palette's first match for `text`."""
        self.press_keys("ctrl+k")
        time.sleep(1.5)
        self.screen.run_xdotool("type", text)
        self.screen.run_xdotool("key", "Return")

    def wait_for_bars(self) -> None:
        wait_until(lambda: self.screen.has_color_run(LIGHT.bar, 12), "bars")

    def save_screenshot(self, name: str) -> None:
        time.sleep(1)
        self.screen.save(self.screenshot_directory / f"{name}.png")


def build_grid(side: int = 15) -> bd.Network:
    """Return a grid that needs the compiled kernels, and that has no positions, so it needs a layout."""
    random, variables = np.random.default_rng(0), []
    for row, column in np.ndindex(side, side):
        parents = [f"v{r}_{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
        table = FullTable((2,) * len(parents), random.dirichlet([1, 1], 2 ** len(parents)))
        variables.append(bd.Variable(f"v{row}_{column}", ("a", "b"), tuple(parents), table))
    return bd.Network(variables)


def check_first_launch(driver: ProgramDriver) -> None:
    with driver.run_editor("asia.bayes", kill=True), report_duration("bars at the first launch"):
        driver.wait_for_bars()
    with driver.run_editor():
        driver.run_palette_command(list_examples()[1].title)
        driver.wait_for_bars()
        driver.save_screenshot("example")
        driver.press_keys("F1")
        wait_until(lambda: driver.screen.focus_window("Manual"), "the manual")
        chosen_page = (LIGHT.accent, LIGHT.selection)
        wait_until(
            lambda: any(driver.screen.has_color_run(color, 200) for color in chosen_page),
            "its pages",
            timeout=20,
        )
        driver.save_screenshot("manual")
        driver.press_keys("Escape", "Manual")
    print("ok           an example and the manual; no process outlives a killed or closed window")
    check_condition(
        "there is no display" in driver.run_command(status=1), "a missing display is not explained"
    )


def check_commands(driver: ProgramDriver) -> None:
    for command in COMMANDS:
        driver.run_command(command, "--help")
    for format in filter(lambda format: format.writable, FORMATS):
        driver.run_command("convert", "asia.bayes", f"copy{format.suffixes[0]}")
        driver.run_command("query", f"copy{format.suffixes[0]}")
    with report_duration("a small query"):
        document = json.loads(driver.run_command("query", "asia.bayes", "--evidence", "xray=yes", "--json"))
    check_condition(
        math.isclose(document["posteriors"]["lung"]["yes"], 0.488711, abs_tol=1e-6), "the posterior is wrong"
    )
    with report_duration("formulas, sampling and learning"):
        driver.run_command("query", "asia.bayes", "--where", "xray=yes or dysp=yes")
        driver.run_command("sample", "asia.bayes", "cases.csv", "--rows", "500")
        driver.run_command("learn", "cases.csv", "learned.bayes")


def check_decision_and_continuous_models(driver: ProgramDriver) -> None:
    bd.save(bd.example("oil_wildcatter"), driver.home / "oil.bayes")
    solution = json.loads(driver.run_command("solve", "oil.bayes", "--json"))
    check_condition(math.isclose(solution["meu"], 22.5), "the expected utility is wrong")
    product = bd.Network().add_continuous("x", "Uniform(0, 2)").add_continuous("y", "x * Gamma(3, 2)")
    product = product.add("large", parents=["y"], table=bd.expression("y > 6"))
    bd.save(product, driver.home / "product.bayes")
    summaries = json.loads(driver.run_command("query", "product.bayes", "--json"))["summaries"]
    check_condition(math.isclose(summaries["y"]["mean"], 6, rel_tol=0.01), "the mean is wrong")
    for name in ("oil", "product"):
        with driver.run_editor(f"{name}.bayes"):
            driver.wait_for_bars()
            driver.save_screenshot(name)
    print("ok           a decision model and a continuous one")


def check_exports(driver: ProgramDriver) -> None:
    with report_duration("images, a web page and a workbook"):
        for suffix in ("svg", "png", "pdf", "html"):
            driver.run_command("export", "asia.bayes", f"asia.{suffix}")
        driver.run_command("scenarios", "asia.bayes", "--target", "lung", "--out", "scenarios.xlsx")


def check_large_network(driver: ProgramDriver, path: Path) -> None:
    with report_duration("a large query"):
        first = driver.run_command("query", path, "--method", "exact", "--json")
    cached = driver.get_cache_timestamps()
    with report_duration("the same query, from the cache"):
        second = driver.run_command("query", path, "--method", "exact", "--json")
    check_condition(
        (cached or driver.is_frozen) and driver.get_cache_timestamps() == cached,
        "the second query did not run from the cache",
    )
    check_condition(first == second, "the two results differ")
    with driver.run_editor(path):
        with report_duration("the large network in the editor"):
            driver.wait_for_bars()
        driver.save_screenshot("large")
    with driver.run_editor("asia.bayes"), report_duration("bars at a later launch"):
        driver.wait_for_bars()
    if driver.is_frozen:
        compiled_names = sorted({path.parent.name for path in driver.get_cache_timestamps()})
        check_condition(not compiled_names, f"the bundled cache lacks the kernels {compiled_names}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--large", type=Path, help="a large network; a grid is generated by default")
    parser.add_argument("--screenshots", type=Path, default=Path("build/smoke"), help="the output directory")
    options = parser.parse_args()
    options.screenshots.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory, start_virtual_screen(Path(directory)) as screen:
        driver = ProgramDriver(options.program.absolute(), Path(directory), screen, options.screenshots)
        bd.save(bd.example("asia"), driver.home / "asia.bayes")
        bd.save(build_grid(), driver.home / "grid.bayes")
        check_first_launch(driver)
        check_commands(driver)
        check_decision_and_continuous_models(driver)
        check_exports(driver)
        check_large_network(driver, (options.large or driver.home / "grid.bayes").absolute())
    print(f"All checks passed. Review the screenshots in {options.screenshots}.")


if __name__ == "__main__":
    main()
