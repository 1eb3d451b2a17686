"""The options of the commands that read a data file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from bayesdesk.core.errors import DataError, emit_notices
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import DEFAULT_MISSING_MARKERS, CaseTable
from bayesdesk.data.column import BinMethod, Bins
from bayesdesk.data.readers.files import Dialect, read_cases
from bayesdesk.data.text_normalization import normalize_cell
from bayesdesk.formats.files import load

DataFile = Annotated[
    Path, Parameter(help=gettext("Records as CSV, TSV, a workbook, Hugin's .dat or Netica's .cas."))
]
Scheduler = Annotated[
    str | None, Parameter(help=gettext("The address of a Dask scheduler to use instead of the local cores."))
]
NetworkOutputPath = Annotated[Path, Parameter(help=gettext("The network file to write."))]
Target = Annotated[
    str, Parameter(help=gettext("The variable to predict. Its own column is never used as evidence."))
]
Seed = Annotated[int, Parameter(help=gettext("The same seed gives the same result."))]

_ROLE_INSTRUCTIONS = gettext(
    "Specify --weight {name!r} or --ignore {name!r}. "
    "To learn it as a new variable, specify --states {name!r} or --numbers {name!r}."
)


@Parameter(name="*", group="Data")
@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """
    Parameters
    ----------
    missing
        A marker of missing values, instead of ?, * and N/A. Repeatable.
    weight
        The column that holds each row's weight (its record count).
    ignore
        A column to ignore. Repeatable.
    column
        COLUMN=VARIABLE, where their names differ. Repeatable.
    recode
        COLUMN:TEXT=STATE, or COLUMN:TEXT= for missing. Repeatable.
    sheet
        The workbook's sheet.
    header_row
        The number of the header row.
    separator
        The character between cells.
    decimal
        The decimal mark: a point or a comma.
    encoding
        The text encoding, such as cp1250.
    """

    missing: tuple[str, ...] = ()
    weight: str | None = None
    ignore: tuple[str, ...] = ()
    column: tuple[str, ...] = ()
    recode: tuple[str, ...] = ()
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def load_case_table(self, path: Path, job: Job) -> CaseTable:
        separator = "\t" if self.separator in ("\\t", "tab") else self.separator
        cases = read_cases(
            path, Dialect(self.sheet, self.header_row, separator, self.decimal, self.encoding), job
        )
        emit_notices(cases.notices)
        cases = replace(cases, role_instructions=_ROLE_INSTRUCTIONS).with_missing(
            self.missing or DEFAULT_MISSING_MARKERS
        )
        if self.weight is not None:
            cases = cases.with_column(self.weight, role="weight")
        for name in self.ignore:
            cases = cases.with_column(name, role="ignored")
        for text in self.column:
            name, variable = _split_pair(text, "=", "COLUMN=VARIABLE")
            cases = cases.with_column(name, variable=variable)
        for text in self.recode:
            name, rule = _split_pair(text, ":", "COLUMN:TEXT=STATE")
            old, new = _split_pair(rule, "=", "TEXT=STATE")
            cases = cases.recode(name, {old: new or None})
        return cases


@Parameter(name="*", group="Structure")
@dataclass(frozen=True, kw_only=True)
class StructureOptions:
    """
    Parameters
    ----------
    score
        bic, bdeu, k2, or bd with --network as the prior. The default is bic, or k2 for the K2 search.
    sample_size
        The equivalent sample size of the bdeu or bd prior.
    test
        The independence test of PC-stable: g2 or chi2.
    significance
        The significance level of that test.
    order
        For the K2 search, names separated by commas.
    require
        A required arc, as 'A->B'. Repeatable.
    forbid
        A forbidden arc. Repeatable.
    tier
        Names separated by commas. Repeatable, earliest first: no arc leads back to an earlier tier.
    max_parents
        The maximum in-degree (parents per variable).
    network
        A network whose variables, states and bins are preserved.
    prior_count
        Pseudocounts in each CPT cell. 0 gives maximum likelihood. The default is that of `fit`.
    bins
        The number of bins for a numeric column. The default is 3.
    binning
        The discretisation: equal frequency (count), equal width, or supervised by the --target class.
    cuts
        COLUMN=1.5,4 sets a column's cut points. Repeatable.
    states
        A column whose values are states, though it looks like numbers or IDs. Repeatable.
    numbers
        A column whose values are binned, though it looks like states, IDs or row weights. Repeatable.
    """

    score: str | None = None
    sample_size: float = 1.0
    test: str = "g2"
    significance: float = 0.01
    order: str | None = None
    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    tier: tuple[str, ...] = ()
    max_parents: int | None = None
    network: Path | None = None
    prior_count: float | None = None
    bins: int | None = None
    binning: BinMethod | None = None
    cuts: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    seed: Seed = 0

    def apply_column_options(self, cases: CaseTable) -> CaseTable:
        for name in self.states:
            cases = cases.with_column(name, role="states")
        for name in self.numbers:
            cases = cases.with_column(name, role="numbers")
        if self.bins is not None or self.binning is not None:
            cases = cases.with_bins(
                Bins(self.binning or "count", Bins().count if self.bins is None else self.bins)
            )
        for text in self.cuts:
            name, numbers = _split_pair(text, "=", "COLUMN=1.5,4")
            try:
                cases = cases.with_column(name, bins=Bins(cuts=tuple(map(float, numbers.split(",")))))
            except ValueError:
                raise DataError(
                    gettext("The cut points in '{text}' must be numbers separated by commas.").format(
                        text=text
                    )
                ) from None
        return cases

    def build_learn_options(self) -> dict[str, Any]:
        """Return the keyword arguments for `LearnOptions`."""
        passthrough_names = (
            "score",
            "sample_size",
            "test",
            "significance",
            "max_parents",
            "prior_count",
            "seed",
        )
        return {name: getattr(self, name) for name in passthrough_names} | {
            "order": _parse_names(self.order or ""),
            "required": [_split_pair(arc, "->", "PARENT->CHILD") for arc in self.require],
            "forbidden": [_split_pair(arc, "->", "PARENT->CHILD") for arc in self.forbid],
            "tiers": [_parse_names(tier) for tier in self.tier],
            "network": None if self.network is None else load(self.network),
        }


DEFAULT_DATA_OPTIONS = DataOptions()
DEFAULT_STRUCTURE_OPTIONS = StructureOptions()


def _split_pair(text: str, delimiter: str, expected_syntax: str) -> tuple[str, str]:
    first, matched_delimiter, second = text.partition(delimiter)
    if not matched_delimiter:
        raise DataError(
            gettext("'{text}' should have the form {expected_syntax}.").format(
                text=text, expected_syntax=expected_syntax
            )
        )
    return normalize_cell(first), normalize_cell(second)


def _parse_names(text: str) -> list[str]:
    return [name for name in map(normalize_cell, text.split(",")) if name]
