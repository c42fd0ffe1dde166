site_name: shoal
site_description: Trains small neural networks, one or a hundred thousand at a time
site_dir: build/site
use_directory_urls: false  # So that the site also works from a folder, with no server.

theme:
  name: material
  font: false  # Fonts would be fetched from the network.
  features: [content.code.copy, navigation.footer, navigation.tabs]

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences:
      relaxed_headers: true  # The words after a block's language are for tests/docs.
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [bindings/python]
          options:
            allow_inspection: false  # Read the source, so that no built library is needed.
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/first-table.md
      - tutorials/first-forecast.md
      - tutorials/python.md
      - tutorials/ctc.md
  - How-to:
      - how-to/install.md
      - Train:
          - how-to/training.md
          - how-to/scores.md
          - how-to/forecasting.md
          - how-to/events.md
          - how-to/totals.md
          - how-to/walk-forward.md
          - how-to/images.md
          - how-to/sequences.md
          - how-to/speech.md
          - how-to/optimizers.md
          - how-to/search.md
          - how-to/checkpoints.md
      - Use a model:
          - how-to/explain.md
          - how-to/reports.md
          - how-to/stream.md
          - how-to/export.md
      - Hardware:
          - how-to/gpu.md
          - how-to/gpu-training.md
          - how-to/gpu-check.md
          - how-to/scaling.md
          - how-to/dask.md
          - how-to/merging.md
      - Languages and libraries:
          - how-to/python.md
          - how-to/pytorch.md
          - how-to/cpp.md
          - how-to/c.md
          - how-to/java.md
          - how-to/csharp.md
          - how-to/encog.md
          - how-to/warpctc.md
  - Reference:
      - reference/options.md
      - reference/data.md
      - reference/time.md
      - reference/files.md
      - reference/audio.md
      - reference/layers.md
      - reference/defaults.md
      - reference/forecast-scores.md
      - reference/json.md
      - reference/python-api.md
      - reference/ctc.md
      - reference/matrix.md
      - reference/encog.md
      - reference/encog-command.md
      - reference/model-file.md
      - reference/search-file.md
      - reference/weights.md
      - reference/limits.md
      - performance.md
  - Internals:
      - internals/architecture.md
      - internals/one-job.md
      - internals/divided-jobs.md
      - internals/extending.md
      - internals/forecaster.md
      - internals/blend.md
      - internals/cpu.md
      - internals/recurrent.md
      - internals/ctc.md
      - internals/gpu.md
      - internals/matrices.md
      - internals/csv.md
      - internals/checkpoint-file.md
      - internals/fuzzing.md
