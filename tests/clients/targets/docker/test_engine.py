"""What `DockerEngine` finds and removes on a real engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from seatrial.clients.targets import DockerEngine, LocalTarget, ProbeError

pytestmark = pytest.mark.real


@pytest.fixture
def engine(docker_host):
    return DockerEngine(LocalTarget(), docker_host)


def test_the_alias_of_a_link_is_not_a_name(engine, containers):
    linked = containers.start("busybox", name="store")
    containers.start("busybox", name="app", links={"store": "db"})
    assert [item.id for item in engine.containers({}, name="store")] == [linked.id]
    assert engine.containers({}, name="app/db") == []


def test_removing_a_missing_tag_succeeds(engine, containers):
    containers.client.api.tag("busybox", "ours", "one")
    assert engine.image_tags("ours:") == ["ours:one"]
    engine.untag("ours:one")
    engine.untag("ours:one")
    assert engine.image_tags("ours:") == []


def test_an_image_that_is_in_use_is_still_an_error(engine, containers):
    containers.start("busybox")
    with pytest.raises(ProbeError, match="Docker could not remove busybox"):
        engine.untag("busybox:latest")


def test_removing_a_container_twice_succeeds(engine, containers):
    containers.made.remove(containers.start("busybox", name="twice"))
    [found] = engine.containers({}, name="twice")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(engine.remove, [found] * 4))
    engine.remove(found)
    assert engine.containers({}, name="twice") == []
