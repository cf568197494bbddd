"""Jobs in Redis, shared by the front and the workers."""
