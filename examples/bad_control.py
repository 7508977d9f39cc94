"""Should a wage regression control for occupation?

It is tempting to compare people in the same job. But a better job is one of the ways in which
schooling pays. The data are simulated, so we know the effect: 0.04 directly, and 0.5 × 0.08
through occupation, which makes 0.08 in all.
"""

import dagovb as dv

dag = dv.parse("""
    schooling [exposure]
    wage      [outcome, noise_sd=0.1]    # in logs

    schooling  -> wage       [0.04]
    schooling  -> occupation [0.5]       # a score: higher is better paid
    occupation -> wage       [0.08]
    ability    -> schooling  [1]
    ability    -> wage       [0.12]
""")

print("1. What part does each variable play?\n")
print(dv.classify(dag))

print("\n2. Control for everything. Which way is that wrong?\n")
print(dv.predict_bias(dag, ["ability", "occupation"]))

print("\n3. Watch it happen, on 10,000 simulated workers. The middle column is the right one.\n")
workers = dv.simulate(dag, 10_000, seed=1)
print(dv.ladder(workers, "wage", "schooling", ["ability", "occupation"], dag=dag))

print("\n4. Leave ability out and keep occupation in. Do the two mistakes cancel?\n")
print(dv.predict_bias(dag, ["occupation"]))

print("\n5. Only by luck. Keep the signs, and change how much ability adds to the wage.\n")
for size in 0.04, 0.12:
    bias = dv.predict_bias(dag.with_edge("ability", "wage", size), ["occupation"])
    print(f"If it adds {size}, the bias is {bias.value:+.2f}.")
