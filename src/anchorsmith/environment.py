"""Settings that are read from the environment variable ANCHORSMITH_<THEIR NAME>."""

import os
from typing import Annotated, TypeVar

import msgspec

from anchorsmith.errors import invalid

PREFIX = "ANCHORSMITH_"
Count = Annotated[int, msgspec.Meta(gt=0)]


class FromEnvironment(msgspec.Struct, frozen=True, rename=lambda name: PREFIX + name.upper()):
    pass


S = TypeVar("S", bound=FromEnvironment)


def load(kind: type[S]) -> S:
    given = {name: value for name, value in os.environ.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise invalid(f"bad setting: {str(error).replace('$.', '')}") from None
