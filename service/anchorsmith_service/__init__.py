"""The gRPC front. It validates, queues and reports; it neither parses nor fits.

A call passes `gate.py` and reaches its method in `servicer.py`. `server.py` assembles the front.
"""
