import json
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

import dagovb as dv
from dagovb import limits
from dagovb.diagram import engine, looks
from dagovb.diagram.drawing import notebook_view
from dagovb.diagram.sketch import point_in
from dagovb.render.palette import RED
from tests.diagram.legibility import GRAPHS, REAL_GRAPHS, scene_faults
from tests.random_graphs import messy_dag, random_controls

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    "ratio a:b", "<b>", "x\\y", "R&D", "<script>", "50%_x", "&amp;", "\\N", "end\\", '\\"q"',
    "a--b", "$x$", "{a|b}", "node", "größe", 'charset="big5"', "<!-- c -->", '<g id="n1"',
]  # fmt: skip


def parse(text):
    return dv.parse(text, treatment="x", outcome="y")


def groups(diagram, kind):
    return [
        g for g in ElementTree.fromstring(diagram.svg()).iter(SVG + "g") if g.get("class") == kind
    ]


def texts(diagram):
    return [text.text for group in groups(diagram, "node") for text in group.iter(SVG + "text")]


def outlines(diagram, name):
    (group,) = [g for g in groups(diagram, "node") if g.findtext(SVG + "title") == name]
    return [shape.attrib for shape in group if shape.tag in (SVG + "path", SVG + "polygon")]


def centres(diagram):
    return {box.name: box.centre for box in diagram.scene.boxes if box.name}


def assert_tidy(diagram):
    """No boxes overlap, and no edge runs through a box."""
    assert scene_faults(diagram.scene, with_labels=False) == []


def type_size(diagram, page):
    """Of the names, in points, once the picture is fitted to its page."""
    low, high = diagram.scene.bounds()
    room, size = looks.PAGES[page], high - low
    return looks.FONT_SIZE * min(room.real / size.real, room.imag / size.imag)


@pytest.fixture(autouse=True, params=["pygraphviz", "system dot"])
def _each_graphviz(request, monkeypatch):
    if request.param == "pygraphviz":
        pytest.importorskip("pygraphviz", exc_type=ImportError)
    elif shutil.which("dot"):
        monkeypatch.setattr(engine, "_pygraphviz", lambda: None)
    else:
        pytest.skip("needs the dot program")


@pytest.fixture
def confounded():
    return parse("u -> {x y} [+]  x -> y [-0.25]")


def test_names_and_labels_are_drawn_exactly():
    edges = [("x", name, "?", {"label": name}) for name in AWKWARD]
    diagram = dv.draw(dv.DAG(edges))
    assert sorted(texts(diagram)) == sorted(["x", *AWKWARD, *AWKWARD])
    assert "<script" not in diagram.to_html()


def test_any_name_gives_valid_svg_of_a_sane_size():
    diagram = dv.draw(dv.DAG([("a\x00\x1b\nb", "\ud800\uffff"), (" ", "long" * 100_000)]))
    assert "a\\x00\\x1b" in texts(diagram)
    assert len(diagram.svg()) < 10_000


def test_edges_carry_their_sign_or_coefficient(confounded):
    assert sorted(texts(dv.draw(confounded, legend=False, caption=False))) == [
        "+", "+", "u", "x", "y", "−0.25",
    ]  # fmt: skip


def test_open_paths_are_red_and_dashed_until_they_are_closed(confounded):
    def red_lines(controls):
        edges = groups(dv.draw(confounded, controls, legend=False), "edge")
        lines = [edge.find(SVG + "path").attrib for edge in edges]
        return [line for line in lines if line["stroke"].upper() == RED]

    assert ["stroke-dasharray" in line for line in red_lines([])] == [True, True]
    assert red_lines(["u"]) == []


def test_outlines_show_controlled_latent_and_harmful_nodes():
    diagram = dv.draw(parse("h [latent]  c [adjusted]  m [adjusted]  {h c} -> {x y}  x -> m -> y"))
    assert [len(outlines(diagram, name)) for name in "xhcm"] == [1, 1, 2, 2]
    assert ["stroke-dasharray" in outlines(diagram, name)[0] for name in "hc"] == [True, False]
    assert [outlines(diagram, name)[0]["stroke"].upper() == RED for name in "cm"] == [False, True]
    assert len({outlines(diagram, name)[0]["fill"] for name in "xycm"}) == 4


def test_a_link_is_an_arc_with_two_heads():
    (link,) = [arrow for arrow in dv.draw(parse("x -> y  x <-> y")).scene.arrows if arrow.two_way]
    assert len(link.tips) == 2
    assert abs(link.points(5).imag - link.tail.centre.imag).max() > 20


def test_the_caption_and_the_legend(confounded):
    assert "upward" in " ".join(texts(dv.draw(confounded)))
    assert dv.draw(confounded, "u").caption[0] == dv.predict_bias(confounded, "u").headline
    assert "confounder" in texts(dv.draw(confounded))
    assert "latent" not in dv.draw(confounded).svg()
    assert "latent" in dv.draw(confounded.with_node("u", latent=True)).svg()
    assert "Mine" in texts(dv.draw(confounded, caption="Mine"))


@pytest.mark.parametrize(
    "text", ["a", "a -> b", "a [exposure]  a -> b", "a [e] b [o] c [o]", "a [e, latent] b [o]"]
)
def test_a_graph_that_asks_no_question_is_drawn_plainly(text):
    dag = dv.parse(text)
    diagram = dv.draw(dag, legend=False)
    assert diagram.highlight is None
    assert sorted(texts(diagram)) == sorted(dag.nodes)


def test_an_empty_graph():
    assert texts(dv.draw(dv.DAG())) == []


def test_pos_is_honoured_with_y_downward():
    dag = parse('x [pos="2,0"]  y [pos="0,0"]  u [pos="1,-1"]  u -> {x y}  x -> y')
    at = centres(dv.draw(dag))
    assert at["u"].real == pytest.approx((at["x"] + at["y"]).real / 2)
    assert at["x"].real > at["y"].real
    assert at["u"].imag > at["x"].imag == at["y"].imag
    at = centres(dv.draw(dag, use_pos=False))
    assert at["u"].real < at["x"].real < at["y"].real


@pytest.mark.parametrize(("pos", "side"), [("1,-1", 1), ("1,1", -1)])
def test_an_edge_bends_toward_its_pos(pos, side):
    dag = parse(f'x [pos="0,0"]  y [pos="2,0"]  x -> y [pos="{pos}"]')
    (arrow,) = dv.draw(dag, legend=False).scene.arrows
    assert (side * (arrow.points(5) - arrow.tail.centre).imag).max() > 50


@pytest.mark.parametrize("with_pos", [False, True])
def test_random_graphs_are_tidy_and_silent(with_pos, capfd):
    rng = random.Random(2)
    for _ in range(25):
        dag = messy_dag(rng, (3, 12))
        if with_pos:  # on a small grid, so that nodes coincide and line up; one has no pos
            for node in dag.nodes[1:]:
                dag = dag.with_node(node, pos=(rng.randrange(3), rng.randrange(3)))
        diagram = dv.draw(dag, random_controls(rng, dag), caption=False)
        assert_tidy(diagram)
        steps = [centres(diagram)[b] - centres(diagram)[a] for a, b, *_ in dag.edges]
        assert with_pos or all(s.real > 0 for s in steps) or all(s.imag < 0 for s in steps)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("page", looks.PAGES)
@pytest.mark.parametrize("file", REAL_GRAPHS, ids=lambda file: file.stem)
def test_real_graphs_can_be_read_and_no_arrow_meets_a_node_or_a_sign(file, page):
    dag = dv.read(file)
    for use_pos in {False, "pos=" in file.read_text()}:
        diagram = dv.draw(dag, page=page, use_pos=use_pos)
        assert scene_faults(diagram.scene) == []
        assert type_size(diagram, page) > 9


def ladder(count):
    """A deep graph with signs, in which each node affects the next and the fourth after it."""
    pairs = [(i, i + step) for step in (1, 4) for i in range(count - step)]
    return dv.DAG([(f"v{a}", f"v{b}", "+") for a, b in pairs])


def test_a_deep_graph_of_fifty_nodes_is_fitted_to_the_page():
    assert type_size(dv.draw(ladder(50)), "slide") > 8


def test_a_graph_that_graphviz_lays_out_clearly_needs_no_search(monkeypatch):
    monkeypatch.delattr("dagovb.diagram.placement.untangle")
    tree = dv.DAG([(f"v{i // 2}", f"v{i}", "-") for i in range(2, 16)])
    assert scene_faults(dv.draw(tree).scene) == []


def test_a_wide_arrangement_keeps_its_order_on_a_narrow_page():
    dag = dv.read(GRAPHS / "college12.dag")
    at = centres(dv.draw(dag, page="portrait"))
    stated = {node: point_in(dag.attributes_of(node)["pos"]) for node in dag.nodes}
    turns = [(at[b] - at[a]) / (stated[b] - stated[a]) for a, b, *_ in dag.edges]
    assert min(turn.real for turn in turns) >= 0
    assert at[dag.outcome].real > at[dag.treatment].real


def test_what_an_instrument_needs_is_a_note_under_the_picture():
    diagram = dv.draw(parse("z -> x -> y  x <-> y  w -> {z y}"))
    assert [box.lines for box in diagram.scene.boxes if box.name == "z"] == [("z", "(instrument)")]
    assert "z (instrument given w)" in texts(diagram)


@pytest.mark.parametrize("page", looks.PAGES)
def test_published_graphs_are_tidy_and_legible(published, page):
    for file in sorted(published.glob("answers/*.json")):
        answer = json.loads(file.read_text())
        question = {role: answer[role] for role in ("treatment", "outcome")}
        dag = dv.read(published / "graphs" / answer["graph"], **question)
        for use_pos in True, False:
            diagram = dv.draw(dag, page=page, use_pos=use_pos, caption="The verdict")
            assert_tidy(diagram)
            assert len(dag.nodes) > 25 or type_size(diagram, page) > 8, file.name


def test_a_long_chain_of_long_names_is_wrapped_and_turned_for_a_portrait_page():
    names = [f"yearsOfSchooling_wave{i}" for i in range(12)]
    diagram = dv.draw(dv.DAG(pairwise(names)), page="portrait")
    assert all(centres(diagram)[a].imag > centres(diagram)[b].imag for a, b in pairwise(names))
    assert diagram.scene.boxes[0].lines == ("yearsOf", "Schooling_", "wave0")


def test_without_highlight_the_picture_gives_nothing_away():
    dag = parse("u -> {x y} [+]  x -> m -> y [+]  z -> x  x <-> y")
    diagram = dv.draw(dag, "m", highlight=False)
    assert (diagram.highlight, diagram.caption) == (None, ())
    assert {box.look.fill for box in diagram.scene.boxes if box.name in ("u", "m", "z")} == {
        "#FFFFFF"
    }
    assert len({arrow.stroke for arrow in diagram.scene.arrows}) == 1
    assert not re.search(f"bias|confounder|instrument|bad|open|{RED}", diagram.to_html(), re.I)


@pytest.mark.parametrize("cause", ["a", "y"])
def test_selected_and_controlled_differ_without_colour(cause):
    diagram = dv.draw(parse(f"x -> y  {cause} -> {{s c}}  s [selected]"), "c")
    selected, controlled = outlines(diagram, "s"), outlines(diagram, "c")
    assert (len(selected), len(controlled)) == (1, 2)
    assert float(selected[0]["stroke-width"]) > 2 * float(controlled[0]["stroke-width"])


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.gv", b"digraph")],
)
def test_save(confounded, tmp_path, name, start):
    dv.draw(confounded).save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_threads_draw_the_same_pictures():
    rng = random.Random(3)
    dags = [messy_dag(rng, (3, 9)) for _ in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda dag: dv.draw(dag).svg(), dags))
    assert together == [dv.draw(dag).svg() for dag in dags]


def test_html_shrinks_and_has_no_ids(confounded):
    page = ElementTree.fromstring(dv.draw(confounded)._repr_html_())
    assert "max-width:100%" in page[0].get("style")
    assert not [element for element in page.iter() if "id" in element.attrib]
    assert "<svg" in confounded._repr_html_()


def test_tikz_escapes_names():
    code = dv.draw(dv.DAG([("R&D", "50%_x", "-")])).to_tikz()
    assert {r"R\&D", r"50\%\_x"} <= set(re.findall(r"\)\{(.*)\};", code))


def test_two_tikz_figures_compile_in_one_document(tmp_path):
    found = shutil.which("pdflatex") and subprocess.run(["kpsewhich", "tikz.sty"]).returncode == 0
    if not found:
        pytest.skip("needs pdflatex and TikZ")
    dag = dv.DAG([("x", name, -0.5) for name in AWKWARD], treatment="x", outcome="<b>")
    body = dv.draw(dag.with_edge("x", "<b>", bidirected=True), ["R&D"]).to_tikz()
    body = rf"\begin{{figure}}{body}\end{{figure}}" * 2
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}{body}\end{{document}}",
        encoding="utf-8",
    )
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], capture_output=True)
    assert run.returncode == 0, run.stdout


def test_large_graphs_are_refused():
    chain = dv.DAG([(f"v{i}", f"v{i + 1}") for i in range(limits.DIAGRAM_NODES)])
    with pytest.raises(dv.DagovbError, match="Too many nodes to draw"):
        dv.draw(chain)
    with pytest.raises(dv.DagovbError, match="Too many edges to draw"):
        dv.draw(dv.DAG(combinations(map(str, range(60)), 2)))
    assert notebook_view(chain) is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dag: dv.draw("x -> y"), "Expected a DAG"),
        (lambda dag: dv.draw(dag, ["uu"]), "Did you mean 'u'"),
        (lambda dag: dv.draw(dag, effect="whole"), "'whole' is unknown"),
        (lambda dag: dv.draw(dag.with_node("u", pos="left")), "'u' has pos='left'"),
        (lambda dag: dv.draw(dag, page="a4"), "'a4' is unknown"),
        (lambda dag: dv.draw(dag).save("dag.docx"), "End the name in .svg"),
        (lambda dag: dv.draw(dag).save("missing/dag.svg"), "Can't write"),
        (lambda dag: dv.draw(dag).render("gif"), "Use svg, png"),
    ],
)
def test_bad_input(confounded, call, message):
    with pytest.raises(dv.DagovbError, match=message):
        call(confounded)
