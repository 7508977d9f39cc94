"""Pictures of a DAG.

`sketch` turns a DAG into the boxes and arrows of a `scene`. `placement` gives the boxes their
places, `curves` routes the arrows, and `footer` adds the caption and the legend. The finished scene
is written as DOT (`dot`), which Graphviz renders (`engine`), or as TikZ (`tikz`).
"""
