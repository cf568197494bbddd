"""Turns a source into boxes at the network's input size.

`find/` plans: it settles what the source holds, and cuts it into shards. `read/` reads one shard
into parts. The other modules add the parts up, judge them, and resize their boxes.
"""
