# The hooks use the project's own environment, so they run the versions that CI runs.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, pyright and import rules
        entry: make lint
        language: system
        types_or: [python, toml]
        pass_filenames: false
