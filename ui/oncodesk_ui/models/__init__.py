"""The Models section: evidence, local tests, training, sharing and reader studies."""
