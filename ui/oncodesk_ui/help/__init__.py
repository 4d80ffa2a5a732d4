"""The manual and the self-test."""
