"""Lists files and reads their bytes."""
