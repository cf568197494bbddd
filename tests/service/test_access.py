import hashlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from anchorsmith import Client, InputError, ServiceError, v1
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support.datasets import pictures, write, write_voc
from support.stack import Stack, certificates, cli, health, until

RED, BLUE, VIEWER = "red-dummy-token-0001", "blue-dummy-token-002", "viewer-dummy-token-3"
ED25519 = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost"
"""Makes a sound pair that gRPC cannot serve."""
METHODS = list(v1.Job.DESCRIPTOR.file.services_by_name["AnchorService"].methods)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A stack with TLS, and two projects that each have a copy of one dataset."""
    root = tmp_path_factory.mktemp("teams")
    for team in ("red", "blue"):
        write_voc(root / team / "set", pictures())
    tokens = f"""
    - {{project: red, name: red-ci, token: {RED}, roots: [{root}/red]}}
    - {{project: red, name: dashboard, token: {VIEWER}, read_only: true}}
    - {{project: blue, sha256: {hashlib.sha256(BLUE.encode()).hexdigest()}, roots: [{root}/blue]}}
    """
    with Stack(root) as stack:
        stack.ca, cert, key = certificates(stack.folder)
        stack.start(tokens_file=write(stack.folder / "tokens", tokens), tls_cert=cert, tls_key=key)
        stack.red, stack.blue = (
            Client(stack.address, token=t, ca_cert=stack.ca) for t in (RED, BLUE)
        )
        stack.job = stack.red.wait(
            stack.red.submit("set", dataset="d", version="1", request_id="r")
        )
        stack.channel = grpc.secure_channel(
            stack.address, grpc.ssl_channel_credentials(stack.ca.read_bytes())
        )
        yield stack


def status_of(secured, method, token):
    """Calls a method about the red project's resources."""
    job = secured.job
    request = getattr(v1, method.input_type.name)()
    if "parent" in method.input_type.fields_by_name:
        request.parent = "projects/red"
    elif "Job" in method.name:
        request.name = job.name
    else:
        request.name = job.result_name if "AnchorSet" in method.name else job.dataset_version
    call = getattr(AnchorServiceStub(secured.channel), method.name)
    metadata = [("authorization", token)] if token else []
    with pytest.raises(grpc.RpcError) as refused:
        list(call(iter([request]) if method.client_streaming else request, 10, metadata))
    return refused.value.code().name


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_every_method_needs_the_projects_own_token(secured, method):
    for token in (None, "Bearer wrong", "Bearer ", RED):
        assert status_of(secured, method, token) == "UNAUTHENTICATED"
    assert status_of(secured, method, f"Bearer {BLUE}") == "PERMISSION_DENIED"
    assert secured.red.get(secured.job.name) == secured.job


def test_reflection_needs_a_token_too(secured):
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        ProtoReflectionDescriptorDatabase(secured.channel).get_services()


def test_projects_share_no_lists_ids_versions_or_cache_hits(secured):
    blue = secured.blue
    assert (list(blue.jobs()), list(blue.results()), list(blue.versions())) == ([], [], [])
    job = blue.wait(blue.submit("set", dataset="d", version="1", request_id="r"))
    assert (job.name.split("/")[1], job.cache_hit) == ("blue", False)
    with pytest.raises(InputError, match="no job"):
        blue.get(secured.job.name.split("/")[-1])


def test_a_token_reads_its_own_roots_alone(secured):
    (secured.root / "blue/linked").mkdir()
    (secured.root / "blue/linked/set").symlink_to(secured.root / "red/set")
    for source in (secured.root / "red/set", "../red/set", "linked"):
        with pytest.raises(InputError, match="outside the roots"):
            secured.blue.fit(source)


def test_the_command_line_and_tls(secured):
    arguments = "jobs", "--server", secured.address, "--ca-cert", secured.ca
    assert secured.job.name in cli(*arguments, env=os.environ | {"ANCHORSMITH_TOKEN": RED}).stdout
    assert cli(*arguments).returncode == 2
    for tls in (False, True):
        with (
            pytest.raises(ServiceError),
            Client(secured.address, token=RED, tls=tls, timeout=1) as client,
        ):
            client.get(secured.job.name)
    assert RED not in secured.log


@pytest.mark.parametrize(("with_tokens", "words"), [(False, "ALLOW_ANONYMOUS"), (True, "TLS_CERT")])
def test_the_front_refuses_to_listen_beyond_loopback_unprotected(secured, with_tokens, words):
    tokens = str(secured.folder / "tokens") if with_tokens else ""
    settings = {"HOST": "0.0.0.0", "PORT": "0", "REDIS_URL": secured.url, "TOKENS_FILE": tokens}
    environment = os.environ | {f"ANCHORSMITH_{name}": value for name, value in settings.items()}
    command = [sys.executable, "-m", "anchorsmith_service"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)
    assert (run.returncode, words in run.stderr) == (2, True)


def test_a_read_only_token_changes_nothing_and_refusals_are_logged(secured):
    for method in METHODS:
        if not method.name.startswith(("Get", "List", "Watch", "Export")):
            assert status_of(secured, method, f"Bearer {VIEWER}") == "PERMISSION_DENIED"
            line = {"message": f"refused {method.name}: READ_ONLY", "caller": "dashboard"}
            assert line.items() <= secured.logged()[-1].items()
    with Client(secured.address, token=VIEWER, ca_cert=secured.ca) as viewer:
        assert viewer.wait(secured.job.name).creator == "red-ci"
        assert viewer.result(secured.job.name) in viewer.results()
    assert status_of(secured, METHODS[0], f"Bearer {RED}x") == "UNAUTHENTICATED"
    assert secured.logged()[-1]["peer"].startswith("ipv4:127.0.0.1")
    assert not any(token in secured.log for token in (RED, BLUE, VIEWER))


def test_a_delete_is_logged(secured):
    secured.red.delete(name := secured.red.wait(secured.red.submit("set", seed=7)).name)
    line = {"message": f"DeleteJob {name}: OK", "caller": "red-ci", "project": "projects/red"}
    assert line.items() <= secured.logged()[-1].items()


def test_tokens_and_certificate_change_without_a_restart(stack):
    def grant(*tokens):
        listed = (f"- {{project: p, token: {t}, roots: [{stack.root}]}}\n" for t in tokens)
        return write(stack.folder / "tokens", "".join(listed))

    ca, cert, key = certificates(stack.folder)
    stack.start(workers=0, tokens_file=grant(RED, BLUE), tls_cert=cert, tls_key=key)
    red, blue = (Client(stack.address, token=token, ca_cert=ca) for token in (RED, BLUE))
    with red, blue, ThreadPoolExecutor() as pool:
        job = red.submit("any")
        revoked, lasting = (pool.submit(client.wait, job) for client in (red, blue))

        write(stack.folder / "tokens", f"- {{token: {BLUE}")
        write(key, "half a key")
        until(lambda: stack.log.count("keeping what was loaded") == 2, 10)
        assert (health(stack.address, cert), red.get(job.name)) == ("SERVING", job)

        subprocess.run([*ED25519.split(), "-keyout", key, "-out", cert], check=True)
        until(lambda: stack.log.count("keeping what was loaded") == 3, 10)
        assert health(stack.address, cert) == "SERVING"

        grant(BLUE, VIEWER)
        certificates(stack.folder)
        changed = time.monotonic()
        until(lambda: health(stack.address, cert) == "SERVING", 10)
        assert revoked.exception(10).reason == "UNAUTHENTICATED"
        assert time.monotonic() - changed < 10
        with Client(stack.address, token=VIEWER, ca_cert=ca) as new:
            new.cancel(job.name)
        assert lasting.exception(10).reason == "CANCELLED"
    assert BLUE not in stack.log


@pytest.mark.parametrize("roots", ["[]", "[/elsewhere]"])
def test_a_path_that_only_the_token_may_not_read_is_blamed_on_the_token(stack, roots):
    tokens = write(stack.folder / "tokens", f"- {{project: red, token: {RED}, roots: {roots}}}")
    stack.start(workers=0, tokens_file=tokens)
    with Client(stack.address, token=RED) as client:
        for source in ("../relative", stack.root / "absolute"):
            with pytest.raises(InputError, match="the token's `roots`"):
                client.submit(source)
