site_name: dagovb
site_description: Omitted-variable bias from signed causal DAGs
use_directory_urls: false  # so that the pages also open from a folder, though search needs a server

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the web
  navigation_depth: 3

extra_css: [manual.css]

nav:
  - Start here: index.md
  - Guide:
      - First steps: guide/first-steps.md
      - The direction of a bias: guide/direction.md
      - Estimating on data: guide/estimating.md
      - When no controls will do: guide/bounds.md
      - Binary outcomes: guide/binary-outcomes.md
      - Mediators and moderators: guide/other-effects.md
  - Reference:
      - reference/functions.md
      - reference/graph-files.md
      - reference/data-files.md
      - reference/options.md
      - reference/verdicts.md
      - reference/methods.md
      - reference/command-line.md
      - reference/editor.md
      - reference/limits.md
      - reference/api.md
  - Background:
      - background/sign-rule.md
      - background/proof.md
      - background/evidence.md
      - background/speed.md
      - background/architecture.md

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/docstrings.py]
            docstring_style: null
            members_order: __all__
            group_by_category: false
            inherited_members: [plot, table, first, has_more, showing]
            filters: public
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            show_labels: false
            show_attribute_values: false
            separate_signature: true
            merge_init_into_class: true
