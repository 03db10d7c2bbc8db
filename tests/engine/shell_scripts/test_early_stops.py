"""Which assertions a script must print, judged on what bash really prints for it."""

import random
import subprocess

import pytest

from seatrial.engine.shell_scripts.early_stops import find_early_stop

HELPERS = """
pass() { ((PASSED++)); echo -e "${GREEN}[PASS]${NC} $1"; }
check() { local name=$1; shift; if "$@"; then pass "$name"; else echo "FAIL: $name"; fi; }
"""
STOPPING = [
    "t() { check a true; return; check b true; }; t",
    "t() { false || return 1; pass b; }; t || true",
    'for name in a b c; do pass "$name"; exit 0; done',
    "main() { pass first; return; pass second; }; if true; then main; fi",
    "{ pass a; exit 0; pass b; } | tee /dev/null",
    "exit 0; case $1 in a) pass a ;; *) pass b ;; esac",
    "( sleep 5 >/dev/null 2>&1; pass late ) >&2 & kill $!",
]
WHOLE = [
    "t() { if true; then pass 'does not apply'; return; fi; pass b; }; t",
    "t() { false || return 1; pass b; }; if ! t; then pass fallback; fi",
    "for try in 1 2 3; do true && break; pass again; done",
    'for name in $NONE; do pass "$name"; done; for name in "${none[@]}"; do pass x; done',
    "if true; then pass same; else pass same; pass more; fi",
    "case x in a | b) pass a ;; (c) pass c ;; esac",
    'kept=$(pass a; echo ")"); pass b >/dev/null; pass c | grep -c x',
    "cat >/dev/null <<-'END'\n\texit 0\n\tpass a\n\tEND\npass b",
    "sh -c 'exit 0\npass a' # pass b",
    "unused() { pass a; }; function other {\npass b\n}",
    "list=(a\n'b)' # it's c\n); ((n = 1 << 2)); [[ a < b && a =~ (a|b) ]] && pass a",
    "t() { shift; echo \"PASS: $1\"; }; t dropped kept; printf 'PASS: %d %-5s\\n' 0x10 a",
    'pass "got $(seq 3) as expected"',
    "exec 3>&1 >/dev/null; pass a",
]


def judge(body):
    ran = subprocess.run(["bash", "-c", HELPERS + body], capture_output=True, text=True)
    assert "syntax error" not in ran.stderr
    return find_early_stop(HELPERS + body, ran.stdout + ran.stderr, None)


@pytest.mark.parametrize("body", STOPPING)
def test_an_assertion_that_was_due_and_printed_nothing_is_named(body):
    assert "printed nothing" in judge(body)


@pytest.mark.parametrize("body", WHOLE)
def test_an_assertion_that_was_not_due_is_not_missed(body):
    assert judge(body) is None


def test_a_script_that_is_cut_or_spliced_anywhere_can_be_read():
    rng, text = random.Random(1), "\n".join(STOPPING + WHOLE)
    for _ in range(200):
        start, end = sorted(rng.choices(range(len(text)), k=2))
        broken = f"echo PASS: first\n{text[:start]}{text[end : end + 200]}"
        assert "line 1 " in find_early_stop(broken, "", None)
