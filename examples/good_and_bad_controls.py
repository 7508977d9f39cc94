"""Should I control for Z, and which way am I wrong if I choose badly?

The models and their numbers are those of Cinelli, Forney and Pearl, "A Crash Course in Good and
Bad Controls", doi:10.1177/00491241221099552. The signs are ours: here every arrow is positive.
X is the treatment, Y is the outcome, and no U is measured.
"""

import dagovb as dv

MODELS = {
    "Good controls close a back door": {
        1: "X <- Z -> Y; X -> Y",
        2: "X <- Z <- U -> Y; X -> Y",
        3: "X <- U -> Z -> Y; X -> Y",
        4: "X <- Z -> M; X -> M -> Y",
        5: "X <- Z <- U -> M; X -> M -> Y",
        6: "X <- U -> Z -> M; X -> M -> Y",
    },
    "Neutral controls change only the precision": {
        8: "X -> Y <- Z",
        9: "Z -> X -> Y",
        13: "X -> M -> Y; Z -> M",
        14: "Z <- X -> Y",
        15: "X -> Z -> W <- U -> Y; X -> Y",
    },
    "Bad controls create a bias or, in model 10, enlarge one": {
        7: "X <- U1 -> Z <- U2 -> Y; X -> Y",
        10: "X <- U -> Y; Z -> X -> Y",
        11: "X -> Z -> Y",
        12: "X -> M -> Y; M -> Z",
        16: "X -> Z <- U -> Y; X -> Y",
        17: "X -> Z <- Y; X -> Y",
        18: "X -> Y -> Z",
    },
}
WORDS = {"0": "none", "+": "upward", "-": "downward"}


def all_positive(arrows):
    drawn = dv.parse(arrows)
    return dv.DAG(
        [(edge.source, edge.target, "+") for edge in drawn.edges],
        treatment="X",
        outcome="Y",
        latent=[node for node in drawn.nodes if node.startswith("U")],
    )


for lesson, models in MODELS.items():
    print(f"{lesson}\n  {'model':<38}{'bias without Z':<16}bias with Z")
    for number, arrows in models.items():
        dag = all_positive(arrows)
        without_z, with_z = dv.predict_bias(dag), dv.predict_bias(dag, ["Z"])
        print(f"  {number:>2}  {arrows:<34}{WORDS[without_z.sign]:<16}{WORDS[with_z.sign]}")
    print()

print("In model 7, Z can be measured before the treatment and still do harm. Why?\n")
m_shape = all_positive("X <- U1 -> Z <- U2 -> Y; X -> Y")
print(dv.predict_bias(m_shape, ["Z"]))

print("\nThe direction comes from the signs. Let U2 lower Z, and it turns round.\n")
print(dv.predict_bias(m_shape.with_edge("U2", "Z", "-"), ["Z"]))
