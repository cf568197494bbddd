import pytest

from anchorsmith import Client, InputError, ServiceError
from support import datasets


def test_a_client_takes_the_variables_of_the_command_line(service, tmp_path, monkeypatch):
    datasets.write_voc(tmp_path, datasets.pictures())
    monkeypatch.setenv("ANCHORSMITH_SERVER", service.address)
    monkeypatch.setenv("ANCHORSMITH_PROJECT", "from-outside")
    with Client() as implied, Client(project="named") as told:
        assert implied.submit(tmp_path).name.startswith("projects/from-outside/")
        assert told.submit(tmp_path).name.startswith("projects/named/")

    monkeypatch.setenv("ANCHORSMITH_TLS", "true")
    with Client() as client, pytest.raises(ServiceError, match="whether it uses TLS"):
        client.submit(tmp_path)
    monkeypatch.setenv("ANCHORSMITH_TLS", "perhaps")
    with pytest.raises(InputError, match="ANCHORSMITH_TLS"):
        Client()
