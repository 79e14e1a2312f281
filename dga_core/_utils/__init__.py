"""Plumbing with nothing particular to DGA: errors, files, parallel work, folds, CSV and pages."""
