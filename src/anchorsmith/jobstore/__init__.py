"""The state of jobs in Redis, which the front and the workers share.

`database.py` connects and runs the steps in `lua/`, which make every change. `ledger.py` hands
Celery the units that those steps send, and `routing.py` chooses the workers for them.
"""
