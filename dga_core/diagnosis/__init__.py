"""What a laboratory's samples mean for the transformers that they came from."""
