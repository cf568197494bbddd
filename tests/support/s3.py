"""A real S3 server, moto's, that can be told to fail and that records what it is asked."""

import logging
import threading
from contextlib import contextmanager

import boto3
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

KEY, SECRET = "dummy-access-key", "dummy-secret-key"


class S3:
    def __init__(self):
        self.requests = []
        self.fault = lambda request: None
        """Gives the status with which to refuse a request, if any."""
        self._moto = DomainDispatcherApplication(create_backend_app)

    def __call__(self, request, respond):
        self.requests.append(request)
        if status := self.fault(request):
            respond(status, [("Content-Type", "application/xml")])
            sent = request.get("HTTP_AUTHORIZATION")
            return [f"<Error><Code>Refused</Code><Message>{sent}</Message></Error>".encode()]
        return self._moto(request, respond)

    def upload(self, folder, url):
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self.client.create_bucket(Bucket=bucket)
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            key = f"{prefix}/{path.relative_to(folder).as_posix()}"
            self.client.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())
        self.requests.clear()
        return url


@contextmanager
def serving():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3 = S3()
    server = make_server("127.0.0.1", 0, s3, threaded=True)
    endpoint = f"http://127.0.0.1:{server.port}"
    s3.environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_METADATA_ENDPOINT": endpoint,
    }
    s3.client = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
    )
    thread = threading.Thread(target=server.serve_forever, args=(0.05,))
    thread.start()
    try:
        yield s3
    finally:
        server.shutdown()
        thread.join()
