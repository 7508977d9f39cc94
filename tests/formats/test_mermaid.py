import pytest

import dagovb as dv
from dagovb.formats import to_text


@pytest.mark.filterwarnings("error")
def test_names_are_only_ever_escaped_labels():
    dag = dv.DAG(
        [("end", '<b>"_x_"', "+"), ("end", "log_pay", -0.5)],
        bidirected=[("end", "log_pay")],
        latent='<b>"_x_"',
        treatment="end",
    )
    assert to_text(dag, "mmd").splitlines() == [
        "flowchart LR",
        '  n1["end<br>(exposure)"]',
        '  n2["#60;b#62;#34;#95;x#95;#34;<br>(latent)"]',
        '  n3["log_pay"]',
        '  n1 -->|"#43;"| n2',
        '  n1 -->|"−0.5"| n3',
        "  n1 <-.-> n3",
        "  style n2 stroke-dasharray: 5 5",
        "  style n1 stroke-width: 3px",
    ]


def test_writing_says_what_is_lost():
    with pytest.warns(dv.DagovbWarning, match=r"leaves out attributes \(label and noise_sd\)"):
        dv.write(dv.parse("x [noise_sd=2]  x -> y [label=why]"), "g.mmd")


@pytest.mark.filterwarnings("error")
def test_a_flowchart_as_people_write_it():
    dag = dv.parse(
        """---
        title: Pay
        ---
        %% a comment
        graph TD;
          subgraph Hidden [Not measured]
            U((Ability)):::latent
          end
          U -.-> X(["At<br/>school (all)"]) & Y{Pay};
          X -- + --> M[/Job/] ==>|0.4| Y
          X-->|through<br>networks|Y; X <-.-> M
          end_date -. 1 .-> Y
          M ~~~ end_date
          classDef outcome fill:#f9f,stroke:#333;
          class Y outcome
          class end_date latent
          style X fill:#CCE5FF
        """
    )
    assert dag == dv.parse(
        """{Ability end_date} [latent]  Pay [outcome]  Ability -> {"At school (all)" Pay}
        "At school (all)" -> Job [+]  Job -> Pay [0.4]  end_date -> Pay [label=1]
        "At school (all)" -> Pay [label="through networks"]  "At school (all)" <-> Job"""
    )


def test_dashes_are_no_mark():
    with pytest.warns(dv.DagovbWarning, match="do not make U latent"):
        assert not dv.parse("graph LR\n U -.-> X").latent


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a --- b", "Line 2: This link has no direction"),
        ("a --o b --> c", "no direction"),
        ("A--xB-->C", "a cross"),
        ("A==oB==>C", "a circle"),
        ('subgraph "s1"\n A\n B\n end\n s1 --> C', "meets the subgraph 's1'"),
        ('subgraph s1["Title"]\n A\n end\n s1 --> C', "meets the subgraph 's1'"),
        ("a -->", "Expected a node"),
        ("a b --> c", "Expected an arrow"),
        ("a[Pay] --> b[Pay]", "Two nodes have the label"),
        ("subgraph s\n a\n end\n s --> b", "meets the subgraph"),
    ],
)
def test_faults_are_named(line, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.parse(f"flowchart LR\n{line}")


@pytest.mark.parametrize("line", ["A-- xB -->C", "A-.xB.->C", "subgraph A B\n A -->|xB| C\n end"])
@pytest.mark.filterwarnings("ignore:Dashed lines")
def test_what_only_resembles_a_cross_or_a_subgraph_is_read(line):
    assert dv.parse(f"flowchart LR\n{line}") == dv.parse("A -> C [label=xB]")
