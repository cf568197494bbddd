"""From a source to shards: its format, its splits and its images."""
