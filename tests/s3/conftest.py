import uuid

import pytest

from driver.object_store import start_minio


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with start_minio(tmp_path_factory.mktemp("minio")) as started:
        yield started


@pytest.fixture
def url(store):
    return f"s3://{store.bucket}/{uuid.uuid4().hex}"
