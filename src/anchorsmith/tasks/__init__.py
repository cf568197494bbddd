"""What each kind of job does with the boxes once they are read.

There is a module for each of `TASKS`, and `base` says what it provides. They work through a
`Trainer`, which turns a spec into a search for the engine, and anchors into `Scores`.
"""
