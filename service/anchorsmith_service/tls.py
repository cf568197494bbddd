"""The front's certificate. A renewed one serves new connections, and open ones go on."""

import ssl
from typing import Any

import grpc

from anchorsmith.errors import invalid
from anchorsmith.server.settings import Settings
from anchorsmith_service.reloading import Reloading


def certificate(settings: Settings) -> Reloading[Any]:
    def parse(chain: bytes, key: bytes) -> Any:
        try:
            # gRPC takes any bytes, and fails only when a client connects.
            checker = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            checker.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError:
            raise invalid(
                f"{settings.tls_cert} and {settings.tls_key} must be a PEM certificate and its "
                "key, without a passphrase"
            ) from None
        return grpc.ssl_server_certificate_configuration([(key, chain)])

    return Reloading(parse, settings.tls_cert, settings.tls_key)


def credentials(reloading: Reloading[Any]) -> grpc.ServerCredentials:
    in_use = reloading.value

    def renewed() -> Any:
        nonlocal in_use
        before, in_use = in_use, reloading.value
        return None if in_use is before else in_use

    return grpc.dynamic_ssl_server_credentials(in_use, renewed)
