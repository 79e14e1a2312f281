"""From a lab file to a typed table. No other package parses a header or a number."""
