"""The stages of a job, and running them in this process."""
