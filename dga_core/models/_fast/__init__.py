"""Speed machinery behind the estimators: shared kernels, the grid search and stacked networks."""
