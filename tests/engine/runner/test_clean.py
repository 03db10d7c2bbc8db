"""`clean` and `--reuse` work from what the run recorded, and never from the caller's shell."""

import json
from pathlib import Path

import pytest

from support import text_under

PACK = """
import os, pathlib
from seatrial.engine import *

HERE = pathlib.Path(__file__).parent
REGION = os.environ.get("REGION")

def note(text):
    with (HERE / "log").open("a") as log:
        log.write(f"{text}\\n")

@cleanup("shop.drop")
def drop(ctx):
    home = ctx.target.run(["sh", "-c", "echo $SHOP_HOME $LOGIN"]).stdout.split()
    note(" ".join([ctx.setting("shop.db"), *home, str(REGION), pathlib.Path.cwd().name]))
    ctx.target.run(["cat", HERE / "session"])

@action("shop.makes")
def makes(ctx):
    ctx.conceal((HERE / "session").read_text())
    if ctx.setting("shop.logs_in"):
        ctx.set_env(LOGIN=f"me:{ctx.secret('SHOP_KEY')}")
    ctx.defer("drop the database", drop)

@check("shop.sees")
def sees(ctx):
    ctx.target.run(["cat", HERE / "session"])
    home = ctx.target.run(["sh", "-c", "echo $SHOP_HOME"]).stdout.strip()
    ctx.expect([ctx.setting("shop.db"), home, pathlib.Path.cwd().name]).equals(["test", "/t", "work"])

scenario = Scenario("shop").base(Base("shop", actions=[makes])).suites(Suite("suite.shop", [sees]))
pack = Pack("shop", [scenario.secrets("SHOP_KEY")], cleanups=[drop], pass_env=["SHOP_HOME", "SHOP_DB_URL"],
            settings=[Setting("shop.db", "", default="dev"), Setting("shop.password", ""),
                      Setting("shop.logs_in", "", kind="flag", default=False)])
"""  # noqa: E501
SESSION = "made-by-the-product-5Kd8"
KEY = {"SHOP_KEY": "the-users-own-key"}
RUN_SHELL = {"SEATRIAL_SHOP_DB": "test", "SHOP_HOME": "/t", "REGION": "lab", **KEY}
OTHER_SHELL = {"SEATRIAL_SHOP_DB": "prod", "SHOP_HOME": "/p", "REGION": "live"}


@pytest.fixture
def keep(user):
    user.write("session", SESSION)

    def keep(*options, **env):
        pack = user.write("shop.py", PACK)
        ran = user("run", "shop", "--pack", pack, "--keep", *options, **RUN_SHELL, **env)
        assert ran.code == 0, ran.stdout
        return ran.result["run_id"]

    return keep


def log(user):
    file = user.folder / "log"
    return file.read_text() if file.exists() else ""


def test_settings_variables_folder_and_concealed_values_are_the_runs_own(user, keep):
    run_id, elsewhere = keep(), {"cwd": user.home, **OTHER_SHELL, **KEY}
    reused = user("run", "--reuse", run_id, "--out", user.out, **elsewhere)
    assert reused.code == 0, reused.stdout
    cleaned = user("clean", run_id, **elsewhere)
    assert cleaned.code == 0
    assert log(user) == "test /t lab work\n"
    assert "[redacted]" in text_under(user.out)
    assert SESSION not in reused.everything_written() + cleaned.stdout


def test_a_secret_is_not_stored_and_only_the_same_value_is_taken_for_it(user, keep):
    url, password = "postgres://me:Hx7pw2Lq@test/shop", "Zr4set9Qm"
    run_id = keep("--set", f"shop.password={password}", SHOP_DB_URL=url)
    stored = text_under(user.home.parent)
    assert [secret for secret in ("Hx7pw2Lq", password, *KEY.values()) if secret in stored] == []
    other = url.replace("test", "prod")
    assert user("run", "--reuse", run_id, SHOP_DB_URL=other, **KEY).code == 2
    refused = user("clean", run_id, SHOP_DB_URL=other)
    assert refused.code == 1
    assert "--set pass_env=SHOP_DB_URL" in refused.stdout
    assert log(user) == ""
    assert user("clean", run_id, SHOP_DB_URL=url).code == 0


def test_a_secret_given_by_set_env_reaches_a_later_cleanup(user, keep):
    run_id = keep("--set", "shop.logs_in=true")
    assert "needs the secret SHOP_KEY" in user("clean", run_id).stdout
    assert user("clean", run_id, **KEY).code == 0
    assert log(user) == "test /t me:the-users-own-key lab work\n"


def as_version_1(user):
    [path] = Path(user.env["XDG_STATE_HOME"]).glob("seatrial/ledgers/*")
    header, *entries = map(json.loads, path.read_text().splitlines())
    del header["shell"]
    header |= {"schema_version": 1, "choices": {**header["choices"], "overrides": []}}
    entries = [entry for entry in entries if "concealed" not in entry]
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in (header, *entries)))


def test_an_older_ledger_is_replayed_only_with_the_facts_that_it_lacks(user, keep):
    run_id = keep()
    as_version_1(user)
    first = user("clean", run_id, **OTHER_SHELL)
    assert first.code == 1
    variables = ("--set", "pass_env=SHOP_DB_URL,SHOP_HOME")
    assert " ".join(variables) in first.stdout
    second = user("clean", run_id, *variables, **OTHER_SHELL)
    assert second.code == 1
    assert "--set shop.db=VALUE" in second.stdout
    assert log(user) == ""
    assert user("clean", run_id, *variables, "--set", "shop.db=test", **RUN_SHELL).code == 0
    assert log(user) == "test /t lab work\n"
    assert SESSION not in text_under(user.out)
    assert user.leftovers() == []
