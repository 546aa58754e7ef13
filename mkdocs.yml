site_name: offbeat
site_description: Find anomalies in time series, with no labels and no tuning.
# `make site` gathers the pages here, laid out as in the repository, so that one link works in both.
docs_dir: build/manual
use_directory_urls: false

theme:
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-chtml.js

nav:
  - README.md
  - docs/getting-started.md
  - docs/gallery.md
  - Guides:
      - docs/guide-export.md
      - docs/logs.md
      - docs/service.md
      - docs/guide-sensors.md
      - docs/guide-comparing.md
      - docs/fleets.md
      - docs/detectors.md
      - docs/discovery.md
  - Methods:
      - docs/engine.md
      - docs/neighbors.md
      - docs/spectral.md
      - docs/networks.md
      - docs/networks-results.md
      - docs/speed.md
      - docs/architecture.md
  - Reference:
      - docs/cli.md
      - docs/python.md
      - docs/api.md
      - docs/reading.md
      - docs/prometheus.md
      - docs/incidents.md
      - docs/report.md
      - docs/monitoring.md
      - docs/metrics.md
      - docs/benchmarking.md
      - docs/inject.md
      - CHANGELOG.md
