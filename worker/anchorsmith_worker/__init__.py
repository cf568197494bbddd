"""The Celery worker: thin wrappers around the stages of the pipeline."""
