"""From a shard to clean boxes."""
