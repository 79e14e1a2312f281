"""A notebook's link to its run: showing, saving and checking its results."""
