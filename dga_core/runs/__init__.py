"""Executing notebooks, and recording and checking what they produce."""
