"""The recording MCP server, and the rules for opening a tunnel to the internet."""

import json
import ssl
from contextlib import closing
from http.client import HTTPSConnection

import pytest

from seatrial.clients.mcp import Server
from seatrial.clients.mcp.scripted import ScriptedServer
from seatrial.clients.nemoclaw.sandbox.tunnel import tunnel_url_in
from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Recorder
from seatrial.clients.wire.tls import issue_certificates, with_tls
from seatrial.scenarios.nemoclaw.suites.mcp.retries import is_broken_pipe, is_conflict
from support import KEY_FREE

PUBLIC = f"{KEY_FREE}-public-tunnels"


def test_the_official_sdk_can_use_the_scripted_server_but_only_with_its_token():
    from seatrial.clients.mcp.sdk import ask_server

    target, recorder = LocalTarget(), Recorder(script := ScriptedServer("right"))
    with closing(target.listen("127.0.0.1", recorder.serve)) as listener:
        url = f"http://127.0.0.1:{listener.port}/{recorder.token}/mcp"
        problems = [
            ask_server(
                target,
                "",
                "",
                Server(url=url, headers={"Authorization": f"Bearer {token}"}),
                10,
                (script.tools[1], {}),
            )[1]
            for token in ("right", "wrong")
        ]
    assert [bool(problem) for problem in problems] == [False, True]
    assert len(script.results) == 1


def test_only_a_client_with_the_runs_own_authority_trusts_its_server():
    issued, recorder = issue_certificates("127.0.0.1"), Recorder(ScriptedServer("token"))
    serve = with_tls(recorder.serve, issued.server)

    def status(authority):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=authority)
        with closing(HTTPSConnection("127.0.0.1", listener.port, context=context)) as connection:
            connection.request("GET", f"/{recorder.token}/mcp")
            return connection.getresponse().status

    with closing(LocalTarget().listen("127.0.0.1", serve)) as listener:
        assert status(issued.authority) == 405
        with pytest.raises(ssl.SSLCertVerificationError):
            status(issue_certificates("127.0.0.1").authority)
    assert "PRIVATE KEY" not in issued.authority


def test_the_api_in_cloudflareds_error_is_not_taken_for_a_tunnel():
    assert tunnel_url_in('failed: Post "https://api.trycloudflare.com/tunnel": timeout') is None
    assert tunnel_url_in("| https://a-b.trycloudflare.com/ |") == "https://a-b.trycloudflare.com"


def test_a_transient_error_is_recognised_across_openshells_frame():
    assert is_conflict("sandbox was modified by another\n  │ operation. Please retry the command.")
    assert not is_conflict("the policy was modified by another operation")
    cut_off = (
        "h2 protocol error: error reading a body\n │ stream closed because\n │ of a broken pipe"
    )
    assert is_broken_pipe(json.dumps({"detail": cut_off}, ensure_ascii=False))
    assert not is_broken_pipe("write: broken pipe")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("allowed", "curl", "reasons"),
    [
        ("false", "printf '\\n404'", ["public-tunnels-off"]),
        ("true", "printf '\\n000'; exit 6", ["no-internet"]),
        ("true", "printf '\\n404'", []),
    ],
)
def test_a_public_tunnel_needs_consent_and_the_internet(user, allowed, curl, reasons):
    user.install("cloudflared", "exit 1")
    user.install("curl", curl)
    ran = user("doctor", PUBLIC, "--set", f"nemoclaw.public_tunnels={allowed}", "--json")
    found = [problem["reason"] for problem in json.loads(ran.stdout)["scenarios"][0]["problems"]]
    assert [each for each in found if each in ("public-tunnels-off", "no-internet")] == reasons


@pytest.mark.slow
def test_a_failure_of_cloudflare_is_not_blamed_on_the_product(user):
    ran = user("run", "--fault", "cloudflare-refuses-tunnels")
    failed = ran.checks("FAIL")
    assert {name: check["cause"] for name, check in failed.items()} == {
        "mcp.add.registered": "external",
        "tunnel.public.serves-dashboard": "external",
    }
    [record] = failed["mcp.add.registered"]["retries"]
    assert (record["outcome"], len(record["attempts"])) == ("exhausted", 3)
    assert user.leftovers() == []


@pytest.mark.slow
def test_the_older_release_passes_and_a_conflict_that_lasts_is_a_cleanup_failure(user):
    older = ("--set", "nemoclaw.rehearsal_release=0.0.113")
    ran = user("run", "--fault", "mcp-remove-always-conflicts", *older)
    assert {"mcp.restart.recovers", "tunnel.stop.ends"} <= ran.checks("PASS").keys()
    [(name, check)] = ran.checks("FAIL").items()
    assert (name, check["cause"]) == ("mcp.remove.revokes", "product")
    classes = [attempt["failureClass"] for attempt in check["retries"][0]["attempts"]]
    assert classes == ["transient-external", "cleanup"]
