"""One module a method. Each is a scikit-learn classifier on any numeric columns and any labels."""
