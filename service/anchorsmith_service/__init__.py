"""The gRPC front. It validates, queues and reports; it neither parses nor fits."""
