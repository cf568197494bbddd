"""The messages of the API. The `*_pb2*` files are generated from `proto/` by `make stubs`."""

from anchorsmith.v1.refusal_pb2 import *  # noqa: F403
from anchorsmith.v1.result_pb2 import *  # noqa: F403
from anchorsmith.v1.service_pb2 import *  # noqa: F403
from anchorsmith.v1.spec_pb2 import *  # noqa: F403
