"""The Celery worker. `celery.py` has the app, and `tasks.py` a task for each stage of a job."""
