"""Data frames, Parquet files and streams as cases and as evidence, and results as data frames."""

import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bayesdesk as bd

SIZES = ["small", "N/A", "large", "Large", "huge"]
CELLS = {
    "size": ["large", None, "small", "Large"],
    "color": ["red", "blue", None, "red"],
    "doors": [2, 4, 4, None],
    "ratio": [0.5, float("nan"), 2.0, 0.5],
    "sold": [True, None, False, True],
}
EXPECTED_ROWS = [
    ("large", "red", "2", "0.5", "True"),
    ("", "blue", "4", "", ""),
    ("small", "", "4", "2", "False"),
    ("Large", "red", "", "0.5", "True"),
]


def build_pandas_frame():
    return pd.DataFrame(CELLS, index=[9, 7, 5, 3]).astype({"size": pd.CategoricalDtype(SIZES)})


def build_polars_frame():
    return pl.DataFrame(CELLS, schema_overrides={"size": pl.Enum(SIZES)})


FRAME_BUILDERS = {
    "pandas": build_pandas_frame,
    "pandas nullable": lambda: build_pandas_frame().convert_dtypes(),
    "pandas with Arrow types": lambda: build_pandas_frame().convert_dtypes(dtype_backend="pyarrow"),
    "series by name": lambda: dict(build_pandas_frame().items()),
    "polars": build_polars_frame,
    "polars lazy": lambda: build_polars_frame().lazy(),
    "arrow": lambda: pa.Table.from_pandas(build_pandas_frame(), preserve_index=False),
    "arrow batch": lambda: pa.RecordBatch.from_pandas(build_pandas_frame(), preserve_index=False),
    "parquet from pandas": lambda: io.BytesIO(build_pandas_frame().to_parquet()),
    "parquet from polars": lambda: write_polars_parquet(build_polars_frame()),
}


def write_polars_parquet(frame):
    frame.write_parquet(stream := io.BytesIO())
    return io.BytesIO(stream.getvalue())


@pytest.mark.parametrize("build_frame", FRAME_BUILDERS.values(), ids=FRAME_BUILDERS)
def test_frames_keep_their_cells_and_declared_categories(build_frame):
    assert list(bd.load_cases(build_frame()).iterate_rows()) == EXPECTED_ROWS
    network = bd.learn(build_frame(), "naive-bayes", target="sold")
    assert list(network) == list(CELLS) and list(network["size"].states) == SIZES


def test_many_distinct_numbers_give_the_same_network_as_a_csv_file():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=6000), "n": rng.integers(0, 10**6, 6000)})
    frame["sign"] = np.where(frame["x"] > 0, "plus", "minus")
    frame["code"] = 10**17 + np.arange(6000)
    frame.loc[::7, "n"] = None
    text = frame.to_csv(index=False)
    options = {"algorithm": "chow-liu", "seed": 0}
    assert bd.learn(frame.dropna(), **options) == bd.learn(
        io.StringIO(frame.dropna().to_csv(index=False)), **options
    )
    for cases in (bd.load_cases(frame), bd.load_cases(io.StringIO(text))):
        pd.testing.assert_frame_equal(cases.to_frame(), frame.astype({"code": str}))


def test_a_named_index_is_a_column_and_nested_columns_are_left_out():
    counts = pd.DataFrame({"a": ["x", "x", "y"]}).value_counts().to_frame()
    network = bd.learn(bd.load_cases(counts, weight="count"), prior_count=0)
    assert network["a"].table.ravel() == pytest.approx([2 / 3, 1 / 3])
    with pytest.warns(bd.Notice, match="'tags' was left out"):
        assert bd.load_cases(pl.DataFrame({"tags": [["a"]], "b": [1]})).names == ("b",)
    with pytest.raises(bd.DataError, match="same name"):
        bd.load_cases(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_streams_are_read_like_files_and_stay_open(tmp_path):
    text = "pet;weight\nchâton;1,5\ndog;?\n"
    (tmp_path / "pets.csv.gz").write_bytes(gzip.compress(text.encode()))
    with gzip.open(tmp_path / "pets.csv.gz") as compressed:
        for stream in (io.StringIO(text), io.BytesIO(text.encode()), compressed):
            assert next(iter(bd.load_cases(stream))) == {"pet": "châton", "weight": 1.5}
            assert not stream.closed
    with pytest.raises(bd.FormatError, match=r"^line 3: "):
        bd.load_cases(io.StringIO("a,b\nx,y\nx,y,z\nx,y\n"))


@pytest.mark.parametrize(
    "data", [pl.DataFrame({"umbrella": ["yes", "yes"]}), io.StringIO("umbrella\nyes\nyes\n")]
)
def test_a_timeline_reads_frames_and_streams(data):
    frame = bd.timeline(bd.example("umbrella"), data).smoothed().to_frame()
    assert frame["P(rain=yes)"].tolist() == pytest.approx([0.8834, 0.8834], abs=1e-4)


def test_a_timeline_takes_a_row_as_a_step():
    result = bd.timeline(bd.example("umbrella"), []).add(pd.Series({"umbrella": True, "rain": pd.NA}))
    assert result["rain"]["yes"] == pytest.approx(9 / 11)


def test_commands_read_parquet(tmp_path, run_command, monkeypatch):
    path = tmp_path / "cars [1].parquet"
    pq.write_table(pa.Table.from_pandas(build_pandas_frame()), path)
    assert run_command("learn", path, tmp_path / "cars.bayes").status == 0
    assert list(bd.load(tmp_path / "cars.bayes")["size"].states) == SIZES
    monkeypatch.setattr("bayesdesk.data.readers.parquet.find_arrow_backend", lambda: "polars")
    assert list(bd.load_cases(path).iterate_rows()) == EXPECTED_ROWS
    monkeypatch.setattr("bayesdesk.data.readers.parquet.find_arrow_backend", lambda: None)
    with pytest.raises(bd.FormatError, match="pip install pyarrow"):
        bd.load_cases(path)
    monkeypatch.undo()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(bd.FormatError, match="not readable as Parquet"):
        bd.load_cases(path)


def test_each_kind_of_row_is_evidence():
    frame = build_pandas_frame()
    network = bd.learn(frame, "naive-bayes", target="color")
    engine, frame = bd.Engine(network), frame.drop(columns="color")
    expected = bd.predict(network, frame, "color").probabilities
    polars_frame = build_polars_frame().drop("color")
    for rows in (
        [row for _, row in frame.iterrows()],
        [row for _, row in frame.convert_dtypes().assign(id=1).iterrows()],
        list(frame.itertuples()),
        frame.to_dict("records"),
        [polars_frame[index] for index in range(4)],
        list(bd.load_cases(frame)),
    ):
        np.testing.assert_allclose([engine.query(row).array("color") for row in rows], expected)
        assert bd.mpe(engine, rows[1])[0].probability == bd.mpe(engine, {"doors": "4"})[0].probability
    with pytest.raises(bd.ModelError, match="the frame has 4"):
        engine.query(frame)
    with pytest.raises(bd.ModelError, match="Did you mean 'doors'"):
        engine.query({"door": 2, "sold": True})


def test_a_row_matches_its_columns_by_label_and_letter_case_like_a_table():
    network = bd.example("asia")
    frame = pd.DataFrame({"dysp": ["yes"], "XRay": ["yes"], network["smoke"].label: ["no"]})
    expected = bd.predict(network, frame, "lung").probabilities[0]
    np.testing.assert_allclose(bd.Engine(network).query(frame.iloc[0]).array("lung"), expected)


def test_a_named_tuple_that_lost_the_name_of_a_variable_is_rejected():
    network = bd.Network().add("flu", table=[0.1, 0.9]).add("high fever", table=[0.2, 0.8])
    row = next(pd.DataFrame({"flu": ["yes"], "high fever": ["no"]}).itertuples())
    with pytest.raises(bd.ModelError, match=r"'high fever'.*iterrows"):
        bd.Engine(network).query(row)


@pytest.mark.parametrize("distinct_count", [10, 5000])
def test_a_single_precision_number_on_a_bound_is_in_the_interval_above(distinct_count):
    network = bd.Network().add("dose", ["0-0.7", "0.7-1"], table=[0.5, 0.5])
    network = network.add("high", parents=["dose"], table=[[0, 1], [1, 0]])
    frame = pd.DataFrame({"dose": np.float32([0.7, *np.linspace(0, 0.5, distinct_count)])})
    assert list(bd.predict(network, frame, "high").probabilities[0]) == [1, 0]
    assert bd.Engine(network).query(frame.assign(high=None).iloc[0])["high"]["yes"] == 1


def test_dates_have_the_same_states_in_a_frame_a_row_and_a_csv_file():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-03-01", "2024-03-02"] * 20), "open": ["y", "n"] * 20})
    network = bd.learn(io.StringIO(frame.to_csv(index=False)), "naive-bayes", target="open")
    assert bd.learn(frame, "naive-bayes", target="open")["day"].states == network["day"].states
    assert bd.Engine(network).query(frame.iloc[1])["day"]["2024-03-02"] == 1


def test_a_sampled_row_with_continuous_values_is_evidence():
    network = bd.Network().add_continuous("x", "Normal(0, 1)").add_continuous("y", "Normal(x, 1)")
    row = bd.sample(network, 1).to_frame().assign(x=None).iloc[0]
    frame = bd.Engine(network).query(row).to_frame().set_index("variable")
    assert frame.loc["x", ["mean", "std"]].tolist() == pytest.approx([row["y"] / 2, 0.5**0.5])


def build_tabular_values():
    network = bd.example("asia")
    samples = bd.sample(network, 30, missing=0.2)
    return {
        "result": bd.Engine(network).query({"xray": "yes"}),
        "sampled result": bd.Engine(network).query(method="gibbs", samples=200),
        "samples": samples,
        "predictions": bd.predict(network, samples, "lung"),
        "validation": bd.evaluate(network, samples, "smoke"),
        "scenarios": bd.compare_scenarios(network, ["lung"], {"Smoker": {"smoke": "yes"}}),
        "sweep": bd.sweep(network, {"smoke": None}, ["lung"]),
        "joint": bd.joint_table(network, ["lung", "smoke"]),
        "table": network.get_table("dysp"),
        "policy": bd.solve(bd.example("oil_wildcatter")).policies["drill"],
        "solution": bd.solve(bd.example("oil_wildcatter")),
        "explanations": bd.mpe(network, top=3),
        "path": bd.timeline(bd.example("umbrella"), {"umbrella": ["yes", None]}).path(),
    }


def test_solution_lists_the_probability_of_each_option():
    frame = bd.solve(bd.example("oil_wildcatter")).to_frame()
    assert frame.iloc[0].tolist() == ["test", "", "yes", pytest.approx(1)]
    drilling = frame[frame["decision"] == "drill"].set_index("option")["probability"]
    assert drilling.to_dict() == pytest.approx({"yes": 0.24 + 0.35, "no": 0.41})


def list_records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_all_backends_and_constructors_give_the_same_rows():
    for name, value in build_tabular_values().items():
        expected = list_records(value.to_frame())
        assert expected and value._repr_html_().count("<tr>") == len(expected) + 1, name
        assert value.to_frame(backend="polars").to_dicts() == expected, name
        assert value.to_frame(backend="pyarrow").to_pylist() == expected, name
        if name not in ("policy", "explanations", "path"):
            assert list_records(pd.DataFrame(value)) == expected, name
            assert pa.table(value).to_pylist() == expected, name


def test_frames_have_the_values_of_their_sources():
    network = bd.example("asia")
    comparison = bd.compare_scenarios(network, ["lung"], {"Smoker": {"smoke": "yes"}}).to_frame()
    assert comparison["P(lung=yes)"].tolist() == pytest.approx([0.055, 0.1])
    assert comparison["P(lung=yes) difference"].tolist() == pytest.approx([0, 0.045])
    table = network.get_table("dysp").to_frame().set_index(["either", "bronc"])
    assert table.loc[("yes", "no")].to_dict() == {"yes": 0.7, "no": 0.3}
    for backend in ("pandas", "polars", "pyarrow"):
        samples = bd.sample(network, 3, {"asia": "no"}).to_frame(backend)
        assert bd.learn(samples, "chow-liu")["asia"].states == ("yes", "no")
    patients = pd.DataFrame({"smoke": ["yes", "no"], "lung": ["no", "no"]}, index=[7, 3])
    joined = patients.join(bd.predict(network, patients, "lung").to_frame())
    assert joined["P(lung=yes)"].tolist() == pytest.approx([0.1, 0.01])
    assert list(joined["predicted lung"].cat.categories) == ["yes", "no"]
    metrics = bd.evaluate(network, patients, "lung").to_frame().set_index("metric")["value"]
    assert metrics["log_loss"] == pytest.approx(-np.log([0.9, 0.99]).mean())
    with pytest.raises(bd.BayesdeskError, match="backend must be"):
        bd.sample(network, 1).to_frame("excel")
