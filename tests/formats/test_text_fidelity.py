"""Saving a .net or .dne file after an edit of one cell changes only that cell."""

import numpy as np
import pytest

from bayesdesk.fileio.errors import FormatError
from bayesdesk.formats.files import load, losses, read_network, write_network
from bayesdesk.model.tables.full import FullTable
from tests.support.text_content import TABLE_FIELDS, find_differences

HUGIN = """\
% Source: expert panel
net { node_size = (80 40); name = ""; HR_Grid_X = "10"; % display only
}
% The root
node soil.type
{
    label = "";
    % measured in 2019
    states = ("clay  " "sand  ");  % two classes
    position = (10.5 -20.25);
    HR_State_1 = "";
}
node depth { label = "深度"; states = ("" ""); subtype = interval; state_values = (-infinity 0 infinity); }
node Grows(a,b) { states = ("no" "yes"); label = "50% \\"sure\\"";
    %descricao "  Height#in spring"
}
potential (soil.type) { data = (0.25 0.75); }
% Counts, not probabilities
potential (depth | soil.type)
{
    data = ((1 3)    % soil.type=clay
            (2 1));  % soil.type=sand
    experience = (4   % soil.type=clay
                  3); % soil.type=sand
}
potential (Grows(a,b) | depth) { data = ((0.5 0.5)
    % Smith's estimate
    (1.0000001 -1.19e-7)); }
% End of file
"""

HUGIN_CLONES = """\
class Weather {
    node_size = (80 40);
    node rain { states = ("no" "yes"); }
    % The previous day
    temporal old_rain : rain { label = "Yesterday"; position = (0 10); }
    node wet { states = ("no" "yes"); }
    temporal old_wet : wet { }
    potential (old_rain) { data = (0.5 0.5); }
    potential (old_wet) { data = (0.9 0.1); experience = 7; }
    potential (rain | old_rain) { data = ((0.7 0.3) (0.2 0.8)); }
    potential (wet | rain) { data = ((0.6 0.4) (0.1 0.9)); }
}
"""

NETICA = r"""// ~->[DNET-1]->~
// Source: expert panel
bnet Pond {
title = "Pond";  // same as the name
visual V3 {defdispform = LABELBOX; nodelabeling = NAME; resolution = 72; NodeSet wet {Color = 0x000000FF;};};
/# removed /# twice #/ for now #/
node season {
    kind = NATURE; discrete = TRUE; statetitles = (, "\FF\FEL\00a\00"); parents = ();
    probs = (0.25, 0.75);
    /* checked in May */
    title = "Saison d'\E9t\E9";
    comment = "";
    likelihood = (0.5, 1);
    visual V3 {center = (10.5, 20); height = 1;};
    };
node depth {
    kind = NATURE; discrete = FALSE; levels = (0, 10, INFINITY); parents = (season);
    functable = (2.5,   // shallow in winter
                 12.5);
    evidence = #1; value = 12.5;
    };
node fish {
    kind = NATURE; discrete = TRUE; numstates = 2; states = (few, many); parents = (depth);
    probs = ((@imposs, @imposs), (0.4, 0.6));
    numcases = (3,   // 0 to 10
                4);  // over 10 ;
    user U1 {Author = "Zo\EB";};
    };
node weight { kind = NATURE; discrete = FALSE; levels = (0, 1, 2); parents = (); probs = (0.5, 0.5);
    value = 1.5; };
node Note2 { kind = CONSTANT; discrete = FALSE; parents = (); title = "Draft"; comment = "Do not cite";
    visual V3 {center = (5, 5); height = 2;}; };
node NOTE { kind = CONSTANT; discrete = FALSE; parents = (); title = "Draft"; comment = "Do not cite";
    visual V3 {center = (9, 9); height = 3;}; };
NodeSet wet {Nodes = (NOTE, fish);};
NodeSet unused {Nodes = ();};
ElimOrder = (fish, weight, season, depth);
};
// End of file
"""
NORMALISED_FILES = ("hugin_aggregate_interval.net", "hugin_headache_class.net", "state_index_literals.dne")
"""Saving computes the tables of their expressions, or writes a row such as `#1` as numbers."""
REQUIRED_FIELDS = ("defdispform", "nodelabeling", "resolution", "node_size")


def assert_only_edited_cell_differs(path, output_path):
    network, format, _ = read_network(path)
    candidates = [variable for variable in network.variables if type(variable.definitions[0]) is FullTable]
    variable = min(candidates, key=lambda variable: len(variable.get_arcs_at_step(0)))
    parameters = np.nan_to_num(variable.tables[0].parameters)
    parameters[0, 0] += 0.001234
    *initial, definition = variable.tables[0].with_parameters(parameters), *variable.tables[1:]
    edited = network.with_variables([variable.replace(initial=tuple(initial), definition=definition)])
    # The edited row no longer sums to 1, which a file from Hugin cannot preserve.
    losses = write_network(edited, output_path, format)
    assert all("do not sum to 1" in loss for loss in losses), path

    differences = find_differences(path.read_text("utf-8"), output_path.read_text("utf-8"), format.key)
    unexpected = {
        location: (before, after)
        for location, (before, after) in differences.items()
        if location[-1] != "belief"
        and not (before is None and (location[-1] in REQUIRED_FIELDS or location == ("net",)))
        and not (before is None and location[0] == "#" and "Written by bayesdesk" in location[1])
        and location != ("#", "// ~->[DNET-1]->~")
    }
    assert len(unexpected) == 1, (path, unexpected)
    [(location, (before, after))] = unexpected.items()
    assert location[-1] in TABLE_FIELDS, path
    assert after == [parameters[0, 0], *(before or [0] * len(after))[1:]], path
    reloaded = read_network(output_path)[0][variable.name].tables[0].parameters
    if losses:
        np.testing.assert_allclose(reloaded, parameters / parameters.sum(axis=1, keepdims=True), rtol=1e-12)
    else:
        np.testing.assert_array_equal(reloaded, parameters)


@pytest.mark.parametrize("text", [HUGIN, NETICA], ids=["net", "dne"])
def test_one_cell_edit_changes_only_that_cell(text, tmp_path):
    (tmp_path / "original").write_text(text, "utf-8")
    assert_only_edited_cell_differs(tmp_path / "original", tmp_path / "saved")


@pytest.mark.parametrize("key", ["net", "dne"])
def test_one_cell_edit_changes_only_that_cell_of_public_files(key, shared, tmp_path):
    opened_count = 0
    for path in sorted((shared / "files" / key).iterdir()):
        try:
            network = read_network(path).network
        except FormatError:
            continue
        if path.name in NORMALISED_FILES or network.modules:
            assert write_network(network, tmp_path / "saved", key) == ()
            continue
        opened_count += 1
        assert_only_edited_cell_differs(path, tmp_path / "saved")
    assert opened_count >= {"net": 16, "dne": 8}[key]


def save_text(text, tmp_path, edit=lambda network: network):
    (tmp_path / "original").write_text(text, "utf-8")
    network, format, _ = read_network(tmp_path / "original")
    loss_messages = write_network(edit(network), tmp_path / "saved", format)
    return (tmp_path / "saved").read_text("utf-8"), loss_messages


def test_temporal_clones_are_saved_without_the_padding_arcs(tmp_path):
    saved, loss_messages = save_text(HUGIN_CLONES, tmp_path)
    assert loss_messages == ()
    assert find_differences(HUGIN_CLONES, saved, "net") == {("#", "% Written by bayesdesk."): (None, [1])}


def test_padding_arc_is_saved_once_it_has_an_effect(tmp_path):
    rows = [[1, 0], [0.6, 0.4], [0.1, 0.9], [0.1, 0.9]]

    def edit_table(network):
        wet = network["wet"]
        return network.with_variables([wet.replace(definition=wet.definition.with_parameters(rows))])

    saved, _ = save_text(HUGIN_CLONES, tmp_path, edit_table)
    assert "potential (wet | rain old_rain)" in saved
    assert read_network(tmp_path / "saved").network["wet"].table.tolist() == rows


def test_comments_stay_at_their_statements(tmp_path):
    saved = " ".join(save_text(HUGIN, tmp_path)[0].split())
    for expected in (
        "% Source: expert panel net {",
        "% The root node soil.type {",
        '% measured in 2019 states = ("clay " "sand "); % two classes',
        "% Counts, not probabilities potential (depth",
        "((1 3) % soil.type=clay (2 1)); % soil.type=sand experience",
        "3); % soil.type=sand }",
        "((0.5 0.5) % Smith's estimate (1.0000001",
    ):
        assert expected in saved
    assert saved.endswith("% End of file")


@pytest.mark.parametrize("text", [HUGIN, HUGIN_CLONES, NETICA], ids=["net", "oobn", "dne"])
def test_saving_is_idempotent_through_native_format(text, tmp_path):
    def convert_through_native_format(network):
        write_network(network, tmp_path / "copy.bayes")
        return load(tmp_path / "copy.bayes")

    saved, _ = save_text(text, tmp_path)
    assert save_text(saved, tmp_path, convert_through_native_format) == (saved, ())


def test_comments_are_listed_as_a_loss_in_another_format(tmp_path):
    (tmp_path / "original").write_text(HUGIN, "utf-8")
    assert any("comments" in loss for loss in losses(load(tmp_path / "original"), "xdsl"))


def test_row_comments_are_a_loss_after_a_state_edit_unless_they_only_label_rows(tmp_path):
    def reverse_states(network):
        return network.with_variables(v.replace(states=v.states[::-1]) for v in network.variables)

    text = 'node a { states = ("x" "y"); } node b { states = ("u" "v"); } potential (a) { data = (1 0); }\n'
    text += "potential (b | a) { data = ((1 0) % a=x\n (0 1)); % COMMENT\n}"
    saved, loss_messages = save_text(text.replace("COMMENT", "a=y"), tmp_path, reverse_states)
    assert ("a=x" in saved, loss_messages) == (False, ())
    saved, loss_messages = save_text(text.replace("COMMENT", "a guess"), tmp_path, reverse_states)
    assert "a=x" not in saved
    assert "comments of 'b'" in loss_messages[0]
