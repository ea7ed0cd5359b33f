site_name: skclustereval
theme:
  name: readthedocs
nav:
  - index.md
  - auto.md
  - segments.md
  - tables.md
  - choosing-k.md
  - plots-and-diagnosis.md
  - pipelines.md
  - metrics.md
  - shapes.md
  - scale.md
  - pitfalls.md
  - migrating.md
  - performance.md
  - reference.md
  - architecture.md
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
            heading_level: 3
