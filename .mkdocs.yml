site_name: foldframe
strict: true
exclude_docs: pictures/draw.py
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - Start: [index.md, scikit-learn.md]
  - Split: [schemes.md, keys.md, holdout.md, time.md, nearness.md, recipes.md]
  - Audit: [auditing.md, suspects.md, tracing.md, command.md]
  - Score: [scoring.md, own-code.md, modelling.md]
  - Scale: [growing.md, engines.md]
  - Look up: [reference.md, guarantees.md, performance.md, development.md]
