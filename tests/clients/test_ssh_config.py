import codecs
import shutil
import subprocess

import pytest

from seatrial.clients.targets import TransportError
from seatrial.clients.targets.remote.known_hosts import known_keys
from seatrial.clients.targets.remote.ssh_config import SshAddress, settings_for

CONFIG = """\
# Written by a cloud's own tool
Include cloud/*.conf

HOST other
    Port 1
Host box
    hostname=10.0.0.7   # the new one
    Include only-here
    User "gpu"
    IdentityFile ~/keys/%h
Host *
    User everyone
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh/cloud").mkdir(parents=True)
    return tmp_path / ".ssh"


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode(),
        codecs.BOM_UTF8 + CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.encode("utf-16"),
    ],
)
def test_a_config_is_read_with_its_includes(folder, saved):
    (folder / "config").write_bytes(saved)
    (folder / "cloud/brev.conf").write_text("Host brev\n  ProxyJump me@gate:2200\n")
    (folder / "only-here").write_text("Port 2222\nHost unrelated\n  Port 3\n")
    box, brev = settings_for(SshAddress("box")), settings_for(SshAddress("brev"))
    assert (box.hostname, box.port, box.user, box.known_as) == (
        "10.0.0.7",
        2222,
        "gpu",
        "[10.0.0.7]:2222",
    )
    assert box.identities == [folder.parent / "keys/10.0.0.7"]
    assert (brev.port, brev.user, brev.jumps) == (22, "everyone", [SshAddress("gate", "me", 2200)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Host box\nPort\n", r"config:2: this is no SSH setting"),
        ("Host box\nPort many\n", "port of box is no number"),
        ("Match localnetwork 10.0.0.0/8\nCiphers x\nUser a\n", "config:3: cannot tell whether"),
        ("Include config\n", "includes itself"),
        ("ProxyJump a;b\n", "ProxyJump of box"),
    ],
)
def test_a_bad_config_is_named(folder, text, message):
    (folder / "config").write_text(text)
    with pytest.raises(TransportError, match=message):
        settings_for(SshAddress("box"))


@pytest.mark.skipif(not shutil.which("ssh"), reason="there is no ssh to compare with")
@pytest.mark.parametrize(
    "text",
    [
        "Match Host prod\nHostName 10.0.0.1\nUser root\n",
        "Match HOST g?u,prod !User root\nPort 7\nMatch user root\nPort 8\n",
        "Host gpu\nHostName %h.lab\nMatch host gpu\nPort 7\nMatch originalhost gpu\nUser a\n",
        "Match final all\nUser late\nHost gpu\nUser early\nHostName far\nHost far\nPort 9\n",
        "Host prod\nInclude {folder}/more\nHost !prod *\nPort 5\n",
        'Match exec "test %n = gpu"\nPort 7\nMatch exec false\nUser never\n',
        "Host gpu\nProxyCommand nc a 1\nHost *\nProxyJump gate\nServerAliveInterval 1m30s\n",
        "Host *\nProxyJump gate\nProxyCommand nc a 1\n",
    ],
)
@pytest.mark.parametrize("host", ["gpu", "prod"])
def test_a_config_means_what_it_does_to_openssh(folder, text, host):
    (folder / "config").write_text(text.format(folder=folder) + "Host *\nServerAliveInterval 4\n")
    (folder / "more").write_text("Host *\nUser other\n")
    shown = subprocess.check_output(["ssh", "-TG", "-F", folder / "config", host], text=True)
    theirs = dict(line.split(" ", 1) for line in shown.splitlines())
    found = settings_for(SshAddress(host))
    ours = {
        "hostname": found.hostname,
        "port": str(found.port),
        "user": found.user,
        "proxycommand": found.proxy_command,
        "proxyjump": found.jumps[0].host if found.jumps else None,
        "serveraliveinterval": str(found.alive_seconds),
    }
    assert ours == {key: theirs.get(key) for key in ours}


def test_quotes_and_tokens_reach_a_proxy_and_a_path(folder):
    lines = ['ProxyCommand "/my tool" %n 5%% "%h"', "HostName far", 'UserKnownHostsFile "%d/a b"']
    (folder / "config").write_text("\n".join(lines))
    found = settings_for(SshAddress("box"))
    assert found.proxy_command == '"/my tool" box 5% "far"'
    assert found.known_hosts[0] == folder.parent / "a b"


@pytest.mark.parametrize("text", ["ssh://me@box:2222", "ssh://box", "ssh://a@corp@[::1]:22"])
def test_an_address_reads_back(text):
    assert str(SshAddress.parse(text)) == text


@pytest.mark.parametrize("text", ["", "-oProxyCommand=x", "a;b", "me:pw@box", "box:0", "box/path"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(ValueError, match="write it as"):
        SshAddress.parse(text)


def test_known_hosts_are_matched_as_ssh_does(folder):
    lines = [
        "a,*.lab k ONE",
        "*.lab,!gpu.lab k TWO",
        "[gpu.lab]:2 k THREE",
        "@cert-authority * k CA",
    ]
    (folder / "known_hosts").write_text("\r\n\r\n".join([*lines, "GPU.l?b k FOUR comment", "torn"]))
    found = known_keys(settings_for(SshAddress("gpu.lab")))
    assert [(key.base64, key.line) for key in found] == [("ONE", 1), ("FOUR", 9)]
