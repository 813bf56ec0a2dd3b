site_name: brl-pymc
theme: readthedocs
extra_css: [manual.css]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [admonition, "l2m4m:LaTeX2MathMLExtension"]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - tutorial.md
  - Guide:
      - rule-lists.md
      - outcomes.md
      - editing.md
      - validation.md
      - weights.md
      - convergence.md
      - inclusion.md
      - checks.md
      - report.md
      - pymc.md
      - variable.md
      - networks.md
      - decisions.md
      - files.md
      - new-rows.md
      - saving.md
      - export.md
  - Method:
      - model.md
      - families.md
      - antecedents.md
      - sampler.md
      - printed-list.md
      - paper.md
  - Reference:
      - api.md
      - command.md
      - limits.md
  - Benchmarks:
      - benchmarks/accuracy.md
      - benchmarks/outcomes.md
      - benchmarks/sampler.md
      - benchmarks/variable.md
      - benchmarks/mining.md
      - benchmarks/networks.md
      - benchmarks/checks.md
      - benchmarks/validation.md
      - benchmarks/features.md
  - contributing.md
