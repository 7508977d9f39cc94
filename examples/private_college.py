"""Does a private college pay?

Its graduates earn more, but they were abler and richer before they went. The data are simulated,
so we know the answer: $5,000 a year.
"""

import dagovb as dv

dag = dv.parse("""
    private  [exposure, kind=logistic]
    earnings [outcome, intercept=60000, noise_sd=5000]

    # Ability and family income are in standard deviations, earnings in dollars.
    ability -> private  [2]
    ability -> earnings [8000]
    income  -> private  [1]
    income  -> earnings [6000]
    private -> earnings [5000]
""")

print("1. Compare the two groups of graduates. Which way is that wrong?\n")
print(dv.predict_bias(dag))

print("\n2. Is it enough to compare graduates of equal ability?\n")
print(dv.check(dag, ["ability"]))

print("\n3. Add the controls one by one, on 10,000 simulated graduates.\n")
graduates = dv.simulate(dag, 10_000, seed=1)
print(dv.ladder(graduates, "earnings", "private", ["ability", "income"]))

print("\n4. Those moves depend on the order of adding. How much bias is really due to each?\n")
print(dv.ovb(graduates, "earnings", "private", omitted=["ability", "income"]))
