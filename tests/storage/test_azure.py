"""Against Azurite, Microsoft's emulator, where it is installed."""

import base64
import hmac
import re
import shutil
import subprocess
from email.utils import formatdate
from urllib.request import Request, urlopen

import obstore
import pytest

import anchorsmith
from support.datasets import pictures, read, write_yolo

pytestmark = pytest.mark.skipif(not shutil.which("azurite-blob"), reason="Azurite is not installed")
ACCOUNT, KEY = "dummy", b"dummy-secret-key"


def create_container(endpoint):
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
    fields = [f"{name}:{value}" for name, value in headers.items()]
    signed = ["PUT", *[""] * 11, *fields, f"/{ACCOUNT}/{ACCOUNT}/sets", "restype:container"]
    signature = base64.b64encode(hmac.digest(KEY, "\n".join(signed).encode(), "sha256")).decode()
    headers["Authorization"] = f"SharedKey {ACCOUNT}:{signature}"
    urlopen(Request(f"{endpoint}/sets?restype=container", headers=headers, method="PUT")).close()


@pytest.fixture
def container(monkeypatch, tmp_path_factory):
    key = base64.b64encode(KEY).decode()
    monkeypatch.setenv("AZURITE_ACCOUNTS", f"{ACCOUNT}:{key}")
    flags = "--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence --silent --disableTelemetry"
    words = ["azurite-blob", *flags.split(), "--skipApiVersionCheck"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            urls = (re.search(r"listens on (http://127\S+)", line) for line in server.stdout)
            endpoint = f"{next(filter(None, urls))[1]}/{ACCOUNT}"
            create_container(endpoint)
            monkeypatch.setenv("AZURE_STORAGE_ENDPOINT", endpoint)
            monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_NAME", ACCOUNT)
            monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", key)
            monkeypatch.setenv("ANCHORSMITH_CACHE_FOLDER", str(tmp_path_factory.mktemp("cache")))
            yield obstore.store.from_url("az://sets", client_options={"allow_http": True})
        finally:
            server.kill()


def test_a_container_is_read_reused_and_never_stale(container, tmp_path):
    for seed in range(2):
        for path in write_yolo(tmp_path, pictures(seed=seed)).rglob("*.*"):
            obstore.put(container, f"v1/{path.relative_to(tmp_path)}", path.read_bytes())
        assert read("az://sets/v1") == read(tmp_path)
        reuse = anchorsmith.fit("az://sets/v1").message.reuse
        assert reuse.reused == reuse.objects > 0
