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
