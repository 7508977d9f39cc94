"""Does news of a terrorist attack make people more hostile to immigrants?

After Legewie (2013): the 2002 Bali attack came in the middle of a survey, so those interviewed
after it can be compared with those interviewed before. But suppose that the young, who are less
hostile, take longer to reach. The data are simulated, not Legewie's, and the true effect is 1.
"""

import dagovb as dv

dag = dv.parse("""
    exposed    [exposure, kind=threshold]    # 1 if interviewed after the attack
    xenophobia [outcome]
    age        [intercept=40, noise_sd=5]

    age     -> exposed    [-0.1]
    age     -> xenophobia [0.3]
    exposed -> xenophobia [1]
""")
survey = dv.simulate(dag, 20_000, seed=1)

print("1. In a simulated survey, are the two groups alike?\n")
print(dv.balance(survey, "exposed", ["age"]))

print("\n2. Which way does that bend a simple comparison?\n")
print(dv.predict_bias(dag))

print("\n3. By how much? Look for the age gap of step 1: it is π.\n")
print(dv.ovb(survey, "xenophobia", "exposed", omitted=["age"]))

print("\n4. What does controlling for age do? Frisch and Waugh's three steps show it.\n")
print(dv.frisch_waugh(survey, "xenophobia", "exposed", ["age"]))
