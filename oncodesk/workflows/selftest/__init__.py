"""A site's acceptance test. It uses synthetic data only, and never opens the real store."""
