"""Labelled data: the public sources, the corpus, the synthetic set, users' own data, and the audit."""
