"""Builds the offline installers. Run `python -m installer --help` in the repository's root."""
