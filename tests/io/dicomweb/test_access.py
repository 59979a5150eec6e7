"""Secrets, TLS, proxies and addresses."""

import base64
import logging
import shutil
import socket
import ssl
import subprocess
import sys
import traceback

import pytest

import cad
from cad.io.dicomweb import Access, ArchiveError
from tests.io.dicomweb.faulty import exam, serving
from tests.workflows.detect_runs import contents

SECRET = "s3cr3t-VALUE"
BASIC = base64.b64encode(f"me:{SECRET}é".encode()).decode()
SIGN_INS = [
    ({"CAD_PACS_TOKEN": f"{SECRET}\n"}, f"Bearer {SECRET}"),
    ({"CAD_PACS_USER": "me", "CAD_PACS_PASSWORD": f"{SECRET}é"}, f"Basic {BASIC}"),
]


def pull(url, out, **options):
    return cad.pull(url, accessions=["001"], out=out, **options)


@pytest.mark.parametrize(("variables", "header"), SIGN_INS)
@pytest.mark.parametrize("status", [401, 403, 500])
@pytest.mark.parametrize("failing", ["studies\\?", "/series/"])
def test_a_secret_is_sent_and_is_shown_nowhere_though_the_archive_repeats_it(
    archive, tmp_path, monkeypatch, caplog, variables, header, status, failing
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    caplog.set_level(logging.DEBUG)
    archive.held = exam(1)
    archive.fail(failing, (status, {"Warning": header}, header.encode()))

    try:
        said = repr(pull(archive.url, tmp_path))
    except ArchiveError as error:
        said = "".join(traceback.format_exception(error))

    assert {each.headers["Authorization"] for each in archive.requests} == {header}
    assert f"{status} " in said
    shown = said + caplog.text + repr(contents(tmp_path)) + repr(Access.to(archive.url, None, 1))
    assert SECRET not in shown
    assert BASIC not in shown


def test_a_refused_password_is_not_tried_again(archive, tmp_path):
    archive.fail("", (401, {}, b""))
    with pytest.raises(ArchiveError, match="Set CAD_PACS_TOKEN, or CAD_PACS_USER and"):
        pull(archive.url, tmp_path)
    assert len(archive.requests) == 1  # more might lock the account


@pytest.mark.parametrize(
    "form", ["http://me:{secret}@{host}", "http://{host}?key={secret}", "{host}/{secret}"]
)
def test_a_secret_in_the_address_is_refused_unrepeated(archive, run, tmp_path, form):
    url = form.format(secret=SECRET, host=archive.url.removeprefix("http://"))
    done = run("pull", url, "--dates", "20240101", "20240102", "--out", tmp_path)
    assert (done.exit_code, archive.requests) == (2, [])
    assert "The archive's address" in done.output
    assert SECRET not in done.output


def test_a_token_that_no_header_can_hold_is_refused_unrepeated(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("CAD_PACS_TOKEN", f"{SECRET}\nmore")
    with pytest.raises(cad.CadError, match="Copy it again") as raised:
        pull(archive.url, tmp_path)
    assert SECRET not in str(raised.value)


def test_a_redirect_to_another_server_is_not_followed(archive, tmp_path):
    with serving() as other:
        archive.fail("", (307, {"Location": f"{other.url}/studies"}, b""))
        with pytest.raises(ArchiveError, match="redirects elsewhere"):
            pull(archive.url, tmp_path)
    assert not other.requests


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A hospital's certificate, and a server's context with one that it signed for 127.0.0.1."""
    if not shutil.which("openssl"):
        pytest.skip("install openssl")
    folder = tmp_path_factory.mktemp("tls")
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for rest in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=critical,keyCertSign",
        "-subj /CN=archive -keyout key.pem -out own.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "own.pem", folder / "key.pem")
    return folder / "ca.pem", context


def test_tls_is_trusted_only_with_the_hospitals_authority_and_the_right_name(authority, tmp_path):
    ca_file, context = authority
    with serving(context) as archive:
        archive.held = exam(1)
        with pytest.raises(ArchiveError, match=r"no trusted authority signed.*--ca-file"):
            pull(archive.url, tmp_path)
        with pytest.raises(ArchiveError, match="certificate for another name"):
            pull(archive.url.replace("127.0.0.1", "localhost"), tmp_path, ca_file=ca_file)
        assert not archive.requests
        assert pull(archive.url, tmp_path, ca_file=ca_file).images == 2


def test_a_file_that_is_no_certificate_is_named(archive, tmp_path):
    (tmp_path / "ca.pem").write_text("nothing")
    with pytest.raises(cad.CadError, match=r"ca\.pem: holds no certificate"):
        pull(archive.url, tmp_path, ca_file=tmp_path / "ca.pem")


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_no_proxy_takes_requests_to_this_machine(authority, tmp_path, monkeypatch, is_encrypted):
    with serving(authority[1] if is_encrypted else None) as archive, serving() as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelt in (name, name.upper()):
                monkeypatch.setenv(spelt, "" if name == "no_proxy" else proxy.url)
        archive.held = exam(1)
        assert pull(archive.url, tmp_path, ca_file=authority[0]).images == 2
    assert not proxy.requests


def test_plain_http_to_another_machine_earns_a_warning():
    assert "unencrypted" in Access.to("http://pacs.invalid/rs", None, 1).warnings[0]
    assert not Access.to("https://pacs.invalid/rs", None, 1).warnings


def test_an_archive_that_is_down_is_an_error_and_leaves_no_folder(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(ArchiveError, match="cannot be reached"):
            pull(f"http://127.0.0.1:{closed.getsockname()[1]}", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "answer", [(404, {}, b""), (200, {}, b"<html>"), (200, {}, b'["a"]'), (200, {}, b'{"a": 1}')]
)
def test_something_else_at_the_address_is_not_taken_for_an_empty_archive(archive, tmp_path, answer):
    archive.fail("", answer)
    with pytest.raises(ArchiveError, match="DICOMweb root"):
        pull(archive.url, tmp_path)


def test_without_the_extra_both_commands_say_how_to_install_it(archive, tmp_path):
    lacking = "import sys; sys.modules.update(dicomweb_client=None, requests=None)"
    code = f"{lacking}; import cad.cli; cad.cli.main()"
    dates = "--dates", "20240101", "20240102"
    for command in (["pull", archive.url, *dates, "-o", tmp_path], ["push", tmp_path, archive.url]):
        done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True)
        assert b'pip install "mammo-cad[pacs]"' in done.stderr
