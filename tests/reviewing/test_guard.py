import pytest

from tests.reviewing.client import NORMAL, Client


@pytest.fixture
def client(serve):
    return Client(serve().url)


def test_each_start_has_its_own_token_and_listens_on_this_computer(serve):
    first, second = serve(), serve()
    assert first.url.startswith("http://127.0.0.1:")
    assert Client(first.url).token != Client(second.url).token


def test_nothing_is_served_without_the_whole_token(client):
    assert client.send(f"/?token={client.token}")[0] == 200
    for path in ("/", f"/?token={client.token[:-1]}", "/worklist", "/old/images/0", "/main.js"):
        status, body = client.send(path)
        assert status == 403
        assert b"Open the whole address" in body


def test_an_ssh_tunnel_may_begin_at_another_port_but_not_at_another_name(client):
    assert client.ask("worklist", headers={"Host": "localhost:9000"})[0] == 200
    assert client.ask("worklist", headers={"Host": f"workstation.test:{client.port}"})[0] == 403


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null"])
def test_another_page_cannot_answer(client, study, origin):
    assert client.answer("P3_L_MLO", NORMAL, headers={"Origin": origin})[0] == 403
    assert not study.marks.exists()
    own = {"Origin": f"http://127.0.0.1:{client.port}"}
    assert client.answer("P3_L_MLO", NORMAL, headers=own)[0] == 200


@pytest.mark.parametrize(
    "path", ["images/6", "images/-1", "exams/3", "P3_L_MLO.png", "marks.csv", "../routes.py"]
)
def test_only_the_listed_images_and_the_viewer_are_served(client, path):
    assert client.ask(path)[0] == 404
