"""The same work, written for seatrial and for each peer."""

_HEAD = "from seatrial.engine import Pack, Scenario, Suite, check\n"


def _pack(count, options, argv):
    checks = "".join(
        f'@check("bench.n{n}"{options})\n'
        f"def n{n}(ctx):\n    ctx.expect(ctx.target.run({argv}).exit_code).equals(0)\n"
        for n in range(count)
    )
    names = ", ".join(f"n{n}" for n in range(count))
    suite = f'Suite("suite.bench", [{names}])'
    return f'{_HEAD}{checks}pack = Pack("bench", [Scenario("bench").suites({suite})])'


def true_checks(count):
    return _pack(count, "", ["true"])


def looped_checks(count):
    return f"""{_HEAD}
def numbered(n):
    @check(f"bench.n{{n}}")
    def body(ctx):
        ctx.expect(ctx.target.run(["true"]).exit_code).equals(0)
    return body

suite = Suite("suite.bench", [numbered(n) for n in range({count})])
pack = Pack("bench", [Scenario("bench").suites(suite)])
"""


_RUN_TRUE = 'assert subprocess.run(["true"], capture_output=True).returncode == 0'


def bare_loop(count):
    return f"import subprocess\nfor _ in range({count}):\n    {_RUN_TRUE}"


def true_tests(count):
    return "import subprocess\n" + "".join(
        f"def test_{n}():\n    {_RUN_TRUE}\n" for n in range(count)
    )


def parametrized_test(count):
    marker = f'@pytest.mark.parametrize("n", range({count}))'
    return f"import subprocess, pytest\n{marker}\ndef test_true(n):\n    {_RUN_TRUE}\n"


def true_robot(count):
    body = "    ${r}=    Run Process    true\n    Should Be Equal As Integers    ${r.rc}    0\n"
    cases = "".join(f"Case {n}\n{body}" for n in range(count))
    return f"*** Settings ***\nLibrary    Process\n\n*** Test Cases ***\n{cases}"


def testinfra_tests(count):
    return "".join(
        f'def test_{n}(host):\n    assert host.run("true").rc == 0\n' for n in range(count)
    )


WAITING_CHECKS = _pack(20, ", read_only=True", ["sleep", "0.5"])

FLOOD = f"""{_HEAD}
HALF = "yes 'a line of output, as a build prints thousands of' | head -c 500000000"

@check("bench.flood", timeout=900)
def flood(ctx):
    ctx.plant_secret("KEY", key := f"planted-{{ctx.token}}")
    script = f"echo first; {{HALF}}; echo $KEY; {{HALF}}; echo last"
    printed = ctx.target.run(["sh", "-c", script], env={{"KEY": key}}).stdout
    ctx.expect(printed).matches("^first").contains("cut output here").matches("last$")
    ctx.expect(key in printed, "the leak is in what was kept").is_false()
    ctx.expect(ctx.secrets_in(printed)).equals(["KEY"])

pack = Pack("bench", [Scenario("bench").suites(Suite("suite.bench", [flood]))])
"""
