"""From a source to clean boxes: plan the shards, read each, and add them up."""
