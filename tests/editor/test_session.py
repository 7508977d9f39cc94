"""The editor's requests, with no browser."""

import base64
import random
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path

import pytest

import dagovb as dv
from dagovb import limits
from dagovb.editor import data_sets
from dagovb.editor.rewriting import graph_in
from dagovb.editor.saving import GraphFile
from dagovb.editor.session import Session
from dagovb.tables import data_files

TEXT = """\
# Does college pay?
college  [exposure]  # years
earnings [outcome]

/* the back door,
   in two lines */
ability -> {college earnings} [+]  // a guess
college -> job -> earnings [+]
"""
DOT = """digraph {
  // the question
  college [exposure=true]; earnings [outcome=true];
  edge [label="+"];
  ability -> college;  // a guess
  ability -> earnings;
  college -> job -> earnings;
}"""
CLUSTERS = """digraph {
  node [shape=box];
  subgraph cluster_home {
    label="Home";
    ability; job;
  }
  { rank=same; college; earnings }
  college [exposure=true,  // years
           color=red];
  ability
    -> college;  // a guess
  ability:s -> earnings:n;
  college -> job -> earnings;
}"""
SPREAD = 'dag { college [exposure, # years\n pos="1,2"] ability\n -> { college # too\n job } }'


def ask(what, file=None, data=None, **arguments):
    return Session(file or GraphFile(), data).reply({"ask": what, **arguments})


def edited(text, *edits):
    return ask("edit", text=text, edits=edits)["text"]


def words(reply):
    return unescape(re.sub("<[^>]*>", "", reply["html"]))


def test_an_edit_changes_only_its_own_line():
    assert edited(TEXT, ["mark", "job", "adjusted"]) == TEXT.replace(
        "[outcome]\n", "[outcome]\njob [adjusted]\n"
    )
    assert edited(TEXT, ["size", "ability", "college", False, "-"]) == TEXT.replace(
        "ability -> {college earnings} [+]  // a guess",
        'ability -> college [sign="-"]  // a guess\nability -> earnings [sign="+"]',
    )
    assert "\nschool [exposure]  # years\n" in edited(TEXT, ["rename", "college", "school"])


def test_a_control_switched_on_and_off_leaves_the_text_as_it_was():
    assert edited(edited(TEXT, ["mark", "job", "adjusted"]), ["mark", "job", "adjusted"]) == TEXT


@pytest.mark.parametrize("text", [TEXT, DOT, CLUSTERS, SPREAD, "# only a comment"])
@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_edits_gives_the_right_graph_and_keeps_every_comment(text, seed):
    comments, chance = re.findall(r"(?:#|//) (.*)", text), random.Random(seed)
    names = ["college", "job", "ability", "a b", '"', "#", "node", "x\ny", "<b>", "é", "1"]
    dag = dv.parse(text) if "{" in text else dv.DAG()
    for _ in range(30):
        a, b = chance.sample(names, 2)
        link = chance.random() < 0.3
        if a not in dag:
            edit, dag = ["add", a], dag.with_node(a)
        elif b not in dag:
            edit, dag = ["remove", a], dag.without_node(a)
        elif link or a not in dag.structure.descendants([b]):
            edit, dag = (
                ["size", a, b, link, "0.2..0.5"],
                dag.with_edge(a, b, "0.2..0.5", bidirected=link),
            )
        else:
            continue
        places = dict.fromkeys(names, (0, 0))
        text = ask("edit", text=text, edits=[edit], places=places)["text"]
        assert ask("view", text=text, places=places)["text"] == text
        assert not dag.nodes or dv.parse(text) == dag
        assert [comment for comment in comments if comment not in text] == []


@pytest.mark.parametrize("text", [CLUSTERS, CLUSTERS.replace("node [shape=box];", "")])
def test_edits_and_a_save_keep_clusters_rank_groups_and_ports(text):
    edits = [["mark", "job", "adjusted"]] * 2 + [["mark", "earnings", "outcome"], ["add", "luck"]]
    for edit in [*edits, ["size", "ability", "college", False, "+"], ["tidy"], ["tidy"]]:
        reply = ask("edit", text=text, edits=[edit])
        text = reply["text"]
        assert reply["drops"] == ""
    saved = ask("save", text=text, name="g.dot", stamp=None)["text"]
    assert re.findall(r"(?m)^ {4}(\w+)", saved) == ["label", "ability", "job"]
    assert "{ rank=same; college; earnings }" in saved
    assert "ability:s -> earnings:n" in saved


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("subgraph cluster_a { a }", "clusters or rank groups"),
        ("{ rank=same; a; b }", "clusters or rank groups"),
        ("a:n -> c", "ports"),
        ("a [label=<<b>A</b>>]", "HTML labels"),
        ("b -> c [style=invis]", "invisible parts"),
    ],
)
def test_what_a_new_text_would_lack_is_named_and_not_saved_unasked(statement, kind):
    text = f"digraph {{ a -> b; {statement} }}"
    assert ask("edit", text=text, edits=[["rename", "a", "z"]])["drops"] == kind
    assert ask("save", text=text, name="g.dag", stamp=None) == {"drops": kind}
    assert not Path("g.dag").exists()
    ask("save", text=text, name="g.dag", stamp=None, may_drop=True)
    assert dv.read("g.dag").edges == graph_in(text)[0].edges


def test_a_treatment_with_no_edges_and_a_near_twin_is_pointed_out():
    view = ask("view", text="colege [exposure]  pay [outcome]  college -> pay")
    assert "Did you mean 'college'?" in view["remarks"][-1]
    assert view["marks"] == [(0, 6)]


def test_a_control_moves_nothing_and_a_node_that_is_dropped_on_another_gives_way():
    def geometry(view):
        return sorted(edge["curve"] for edge in view["edges"]), places(view)

    def places(view):
        return {node["name"]: node["place"] for node in view["nodes"]}

    first = ask("view", text=TEXT)
    shown = {"text": TEXT, "places": places(first)}
    assert geometry(ask("edit", **shown, edits=[["mark", "job", "adjusted"]])) == geometry(first)
    dropped = ask("edit", **shown, edits=[["place", {"ability": places(first)["job"]}]])
    assert places(dropped)["job"] == places(first)["job"] != places(dropped)["ability"]


def test_typing_moves_no_node_unless_a_pos_changes():
    text = 'a [pos="0,0"]  b [pos="5000,0"]  a -> b'
    shown = {"before": text, "places": {"a": (0, 0), "b": (5000, 0)}}
    views = [ask("view", text=new, **shown) for new in (text + " [+]", text.replace("5000", "200"))]
    assert [view["nodes"][1]["place"] for view in views] == [(5000, 0), (200, 0)]


def test_a_cycle_is_refused_and_named():
    reply = ask("edit", text=TEXT, edits=[["connect", "earnings", "college", False]])
    assert reply["cycle"] == ["earnings", "college", "job", "earnings"]
    assert "earnings → college → job → earnings" in reply["error"]


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (["add", "job"], "already a node"),
        (["rename", "job", "college"], "already a node"),
        (["size", "college", "job", False, "large"], "is no size"),
        (["mark", "college", "adjusted"], "can't be a control"),
        (["mark", "nobody", "latent"], "not in the graph"),
    ],
)
def test_a_bad_edit_is_explained(edit, complaint):
    assert complaint in ask("edit", text=TEXT, edits=[edit])["error"]


def test_a_new_treatment_replaces_the_old_one_and_is_no_control():
    dag = dv.parse(edited(TEXT, ["mark", "job", "adjusted"], ["mark", "job", "treatment"]))
    assert (dag.treatments, dag.adjusted) == (("job",), frozenset())


def test_moving_a_node_of_a_dagitty_graph_carries_the_bends_into_the_new_unit():
    text = 'dag {\nbb="0,0,1,1"\na [pos="0,0"]\nb [pos="1,0"]\na -> b [pos="0.5,-0.25"]\n}'
    dag = dv.parse(edited(text, ["place", {"a": [0, 0], "b": [400, 0]}]))
    assert (dag.edges[0].attributes, dag.attributes) == ({"pos": "200,-100"}, {})


def test_the_quick_verdict_makes_no_search_and_the_slow_one_has_the_range(monkeypatch):
    text = "x [e] y [o] u -> {x y} [std=0.4..0.5] v -> x [std=0.1] v -> y [std=-0.1] x -> y"
    slow = ask("answer", text=text, topic="range")
    assert slow["range"] == pytest.approx([0.4 * 0.4 - 0.01, 0.5 * 0.5 - 0.01], abs=1e-4)
    monkeypatch.delattr("dagovb.bias.bias_range.BiasRange.of")
    quick = ask("answer", text=text, topic="verdict")
    assert quick["direction"] == "+"


def test_with_data_there_are_an_estimate_bounds_and_the_rejected_implications():
    data = dv.simulate(dv.parse("z -> {x y} [1]  x -> y [2]"), 2000)
    text = "x [e] y [o] z [adjusted] z -> x [0.5..2] x -> y"
    said = words(ask("answer", data=data, text=text, topic="evidence"))
    assert dv.local_tests(dv.parse(text), data).explain()[0].text in said
    assert dv.estimate(dv.parse(text), data, ["z"]).explain()[0].text in said
    text = "x [e] y [o] z [latent] z -> {x y} [std=0.1..0.7] x -> y"
    said = words(ask("answer", data=data, text=text, topic="evidence"))
    assert dv.bounds(dv.parse(text), data).explain()[0].text in said


@pytest.mark.parametrize(
    ("format", "start"),
    [("svg", b"<svg"), ("png", b"\x89PNG"), ("tex", b"{tikzpicture}"), ("html", b"<html")],
)
def test_exports(format, start):
    assert start in base64.b64decode(ask("export", text=TEXT, format=format)["content"])


def test_pictures_can_be_made_in_several_threads_at_once(capfd):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: ask("export", text=TEXT, format="svg"), range(12)))
    assert replies == [ask("export", text=TEXT, format="svg")] * 12
    assert ("content" in replies[0], capfd.readouterr().err) == (True, "")


def test_every_example_asks_a_question():
    views = [ask("view", text=example["text"]) for example in ask("open")["examples"]]
    assert [(view["missing"], view["remarks"]) for view in views] == [("", [])] * 4


@pytest.mark.parametrize("name", ["g.dag", "g.dot"])
@pytest.mark.parametrize("text", [TEXT, DOT])
def test_a_saved_file_has_the_graph_its_positions_and_the_comments(name, text):
    places = {"college": (0, 0), "job": (200, 9), "earnings": (400, 0), "ability": (200, -120)}
    ask("save", text=text, name=name, stamp=None, places=places)
    expected = dv.parse(text)
    for node, place in places.items():
        expected = expected.with_node(node, pos=place)
    assert dv.read(name) == expected
    assert "// a guess" in Path(name).read_text()


def test_a_file_that_changed_or_was_never_opened_is_replaced_only_with_its_stamp():
    path = Path("g.dag")
    path.write_text(TEXT)
    file = GraphFile(path)
    opened = ask("open", file)
    path.write_bytes(b"a -> b\r\n")
    for stamp in opened["stamp"], None:
        refusal = ask("save", file, text=TEXT, name="g.dag", stamp=stamp)
        assert ("conflict" in refusal, path.read_text()) == (True, "a -> b\n")
    ask("save", file, text=TEXT, name="g.dag", stamp=refusal["stamp"])
    assert path.read_bytes().startswith(b"# Does college pay?\r\n")


@pytest.mark.parametrize(
    "name", ["../g.dag", "sub/g.dag", "link.dag", "g.csv", "g.py", "", "\0.dag"]
)
def test_a_save_stays_in_its_folder_and_in_a_whole_format(name, tmp_path):
    Path("work/sub").mkdir(parents=True)
    Path("work/link.dag").symlink_to(tmp_path / "outside.dag")
    before = sorted(tmp_path.rglob("*"))
    reply = ask("save", GraphFile("work/new.dag"), text=TEXT, name=name, stamp=None)
    assert "bug" not in reply["error"]
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["../outside", "sub/inner", "link", "notes.py"])
def test_only_plain_graph_and_data_files_in_the_folder_are_listed_and_opened(name, tmp_path):
    Path("work/sub").mkdir(parents=True)
    for suffix in ".dag", ".csv":
        for path in "outside", "work/sub/inner", "work/own":
            Path(path + suffix).write_text("a,b\n1,2\n")
        Path(f"work/link{suffix}").symlink_to(tmp_path / f"outside{suffix}")
    Path("work/notes.py").write_text("dv.parse('a -> b')")
    file = GraphFile("work/new.dag")
    listed = ask("files", file)
    assert [graph["name"] for graph in listed["graphs"]] == ["", "new.dag", "own.dag"]
    assert listed["data"] == ["own.csv"]
    graph, data = (name if Path(name).suffix else name + suffix for suffix in (".dag", ".csv"))
    replies = ask("open", file, name=graph), ask("columns", file, data_file=data)
    assert ["bug" in reply["error"] for reply in replies] == [False, False]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"size": limits.BYTES_SENT + 1}, "Too many bytes"),
        ({"size": 3}, "did not arrive whole"),
        ({"start": 8, "size": 16}, "did not arrive whole"),
        ({"name": "../run.py"}, "Can't open ../run.py as data"),
        ({"name": "wages.dta"}, "wages.dta: This is not a Stata file"),
    ],
)
def test_data_that_are_sent_amiss_are_refused(changes, complaint):
    sent = {"name": "a.csv", "start": 0, "part": base64.b64encode(b"a,b\n1,2\n"), "size": 8}
    assert ask("send", **sent) == {"file": "sent/a.csv"}
    assert complaint in ask("send", **sent | changes)["error"]


def test_every_kind_of_data_file_is_offered():
    assert {*data_sets.SUFFIXES, ".txt"} == data_files._READERS.keys()


def test_a_file_has_one_key_however_it_is_named():
    Path("sub").mkdir()
    keys = [ask("open", GraphFile(path))["key"] for path in ("g.dag", "sub/../g.dag", "h.dag")]
    assert keys[0] == keys[1] != keys[2]


def test_an_edge_list_opens_as_text_and_is_saved_beside_itself():
    Path("edges.csv").write_text("from,to,sign\na,b,+\n")
    opened = ask("open", GraphFile("edges.csv"))
    assert (dv.parse(opened["text"]), opened["target"]) == (dv.parse("a -> b [+]"), "edges.dag")


def test_a_file_with_a_mistake_opens_so_that_it_can_be_mended():
    Path("g.dag").write_text("a -> pre-test")
    assert ask("view", text=ask("open", GraphFile("g.dag"))["text"])["error"].startswith("Line 1")


def test_another_notation_becomes_native_and_its_file_is_not_replaced_unasked():
    text = "# wages\npay ~ college + ability\ncollege ~ ability  # a guess\n"
    marked = edited(text, ["mark", "pay", "outcome"])
    assert marked.startswith("# wages\n# a guess\ndag {")
    assert dv.parse(marked) == dv.parse(text, outcome="pay")
    Path("model.txt").write_text(text)
    opened = ask("open", GraphFile("model.txt"))
    assert (opened["text"], opened["target"], opened["stamp"]) == (text, "model.dag", None)
