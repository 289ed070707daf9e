"""A MinIO server on the loopback, and a proxy that makes it seem far away."""

import asyncio
import contextlib
import multiprocessing
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from driver.engines import ROOT

REQUEST_STARTS = (b"GET /", b"HEAD /", b"PUT /", b"POST /", b"DELETE /")


def conda_environment(name: str, *packages: str) -> Path:
    folder = ROOT / "build" / name
    subprocess.run([ROOT / "scripts" / "make-conda-env", folder, *packages], check=True)
    return folder


@dataclass(frozen=True)
class Store:
    port: int
    files: Any  # A pyarrow.fs.S3FileSystem.
    bucket: str = "bucket"


@contextlib.contextmanager
def start_minio(folder: Path) -> Iterator[Store]:
    """Meanwhile the AWS_ variables lead to it, and the disk cache is in `folder`."""
    import pyarrow.fs

    program = conda_environment("minio", "minio-server") / "bin" / "minio"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user, password = "starbit", secrets.token_urlsafe() + "/+"
    variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    variables |= {
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "XDG_CACHE_HOME": str(folder / "cache"),
        "no_proxy": "127.0.0.1",
    }
    own = {f"MINIO_{name}": "off" for name in ("UPDATE", "BROWSER", "CALLHOME_ENABLE")}
    own |= {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password}
    options = ["--address", f"127.0.0.1:{port}", "--certs-dir", str(folder / "certs"), "--quiet"]
    command = [str(program), "server", str(folder / "objects"), *options]
    with (
        mock.patch.dict(os.environ, variables, clear=True),
        subprocess.Popen(command, env=variables | own, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            files = pyarrow.fs.S3FileSystem(
                access_key=user,
                secret_key=password,
                region="us-east-1",
                endpoint_override=variables["AWS_ENDPOINT_URL"],
                allow_bucket_creation=True,
            )
            while not has_made_bucket(files):
                if server.poll() is not None:
                    raise OSError(f"MinIO has ended with status {server.returncode}")
                time.sleep(0.1)
            yield Store(port, files)
        finally:
            server.kill()


def has_made_bucket(files: Any) -> bool:  # noqa: ANN401
    with contextlib.suppress(OSError):
        files.create_dir(Store.bucket)
        return True
    return False


class Proxy:
    """Holds each request up, and counts the requests and the bytes of the answers."""

    def __init__(self, port: int, delay_seconds: float) -> None:
        context = multiprocessing.get_context("spawn")
        self.counts = context.RawArray("q", 2)
        with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
            self.endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
            arguments = (listener, port, delay_seconds, self.counts)
            self._process = context.Process(target=run_proxy, args=arguments, daemon=True)
            self._process.start()

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def run_proxy(listener: socket.socket, port: int, delay_seconds: float, counts: Any) -> None:  # noqa: ANN401
    async def carry(source: asyncio.StreamReader, target: asyncio.StreamWriter, up: bool) -> None:
        with contextlib.closing(target), contextlib.suppress(ConnectionError):
            while data := await source.read(1 << 22):
                if not up:
                    counts[1] += len(data)
                elif data.startswith(REQUEST_STARTS):
                    counts[0] += 1
                    await asyncio.sleep(delay_seconds)
                target.write(data)
                await target.drain()

    async def serve(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", port, limit=1 << 22)
        await asyncio.gather(carry(client, to_server, True), carry(server, to_client, False))

    async def run() -> None:
        await (await asyncio.start_server(serve, sock=listener, backlog=256)).serve_forever()

    asyncio.run(run())
