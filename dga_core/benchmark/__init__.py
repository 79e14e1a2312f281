"""The common benchmark: its tracks and protocols, the stored predictions, and a method of your own beside them."""
