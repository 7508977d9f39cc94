"""What can we say of job training, when no regression gives its effect?

People enrol after a setback, which also cut their past pay. Past pay reflects skill too, and we
measure neither setback nor skill. The data are simulated, so we know the effect: 2.
"""

import dagovb as dv

dag = dv.parse("""
    training [exposure]    # in months
    pay      [outcome]     # in thousands of dollars
    setback  [latent]
    skill    [latent]

    setback  -> training [1]
    setback  -> past_pay [-1]
    skill    -> past_pay [1]
    skill    -> pay      [1.5]
    past_pay -> pay      [0.5]
    training -> pay      [2]
""")

print("1. Past pay is all we have. Does controlling for it give the effect?\n")
print(dv.check(dag, ["past_pay"]))

print("\n2. Two wrong regressions can still trap it. This needs only the signs of the arrows.\n")
print(dv.bracket(dag))

print("\n3. Run both, on 5,000 simulated workers.\n")
print(dv.estimate(dag, dv.simulate(dag, 5_000, seed=1)))
