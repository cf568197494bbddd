"""What each kind of job does with the boxes once they are read."""
