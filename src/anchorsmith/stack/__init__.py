"""`anchorsmith up`: Redis, workers and the front as child processes. Linux and macOS only."""
