"""What a job is asked to do, which is a `Spec`.

`options.py` declares the options, and `tasks.py` says which task takes which. `parsing.py` turns
text into Python's values, and `keywords.py` turns those into a `Spec`. `resolve.py` then fills in
its defaults and refuses what makes no sense.
"""
