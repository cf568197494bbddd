"""What each kind of job does with the boxes once they are read: one module for each of `TASKS`."""
