"""The editor: one page, in a browser (`server`) or in a notebook (`widget`).

The page, in `page/`, holds the graph as text and sends it with every request to a `session`. That
makes the `edits`, writes them into the text (`rewriting`), and gives the `picture` and the
`answers`. The page says which file is open, too. Python holds on only to `data_sets`.
"""
