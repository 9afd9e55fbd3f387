site_name: foldframe
strict: true
exclude_docs: |
  pictures/draw.py
  write_reference.py
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
extra_css: [tables.css]
nav:
  - Start: [index.md, worked-examples.md, scikit-learn.md, glossary.md]
  - Split: [schemes.md, keys.md, holdout.md, time.md, nearness.md, recipes.md]
  - Audit: [auditing.md, suspects.md, tracing.md, command.md]
  - Score: [scoring.md, own-code.md, modelling.md]
  - Scale: [growing.md, engines.md]
  - Look up: [reference.md, guarantees.md, performance.md, development.md]
