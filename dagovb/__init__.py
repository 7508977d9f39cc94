"""Which way is a regression biased? Answers from a causal DAG with signed edges.

>>> import dagovb as dv
>>> dag = dv.parse("ability -> {college earnings} [+]  college -> earnings [+]",
...                treatment="college", outcome="earnings")
>>> dv.predict_bias(dag).sign
'+'
"""

import lazy_loader

__version__ = "0.3.0"

# Each name in __init__.pyi is imported on first use, so that a question about a graph never waits
# for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
