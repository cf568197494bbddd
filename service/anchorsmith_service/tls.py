"""The front's certificate. A renewed one serves new connections, and open ones go on."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc

from anchorsmith.errors import invalid
from anchorsmith.settings import Settings
from anchorsmith_service.reloading import Reloading


def certificate(settings: Settings) -> Reloading[Any]:
    def parse(chain: bytes, key: bytes) -> Any:
        if not _can_serve(chain, key):
            raise invalid(
                f"{settings.tls_cert} and {settings.tls_key} must be a PEM certificate and its "
                "key: RSA, P-256 or P-384, without a passphrase"
            )
        return grpc.ssl_server_certificate_configuration([(key, chain)])

    return Reloading(parse, settings.tls_cert, settings.tls_key)


def credentials(reloading: Reloading[Any]) -> grpc.ServerCredentials:
    in_use = reloading.value

    def renewed() -> Any:
        """gRPC asks before each handshake, and None tells it that nothing has changed."""
        nonlocal in_use
        before = in_use
        in_use = reloading.value
        return None if in_use is before else in_use

    return grpc.dynamic_ssl_server_credentials(in_use, renewed)


def _can_serve(chain: bytes, key: bytes) -> bool:
    """gRPC takes some keys and then fails every handshake, so one is tried on a spare server."""
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.check_hostname = False
    client.verify_mode = ssl.CERT_NONE
    client.set_alpn_protocols(["h2"])
    server = grpc.server(ThreadPoolExecutor(1))
    try:
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, chain)]))
        server.start()
        with socket.create_connection(("127.0.0.1", port), 5) as plain, client.wrap_socket(plain):
            return True
    except (RuntimeError, OSError):
        return False
    finally:
        server.stop(None)
