schema_version: 1
run_id: "20261225-171540-875e"
verdict: PASS
status: finished
tiers:
- manual
target: by-hand
faults: []
seatrial: "0.1.0"
started: "2026-12-25T17:15:40+00:00"
seconds: 0.135
scenarios:
- id: sample__by-hand
  verdict: PASS
  tier: manual
  target: null
  build:
    tester: sample
    date: "2026-12-25"
    checklist: "128e5e50740f"
  failure_layer: null
  notes: []
  seconds: 0.135
  counts:
    FAIL: 0
    BLOCKED: 0
    NOT_EXECUTED: 0
    PASS: 1
  rerun: seatrial checklist sample__by-hand --pack sample_pack.py --out c
  failed_before: []
  checks:
  - id: sample.looks
    kind: check
    layer: post-onboard-suite
    suite: suite.by-hand
    verdict: PASS
    cause: null
    message: ""
    evidence:
    - sample__by-hand/evidence/01-sample.looks.1.log
    seconds: 0.0
    expected: Light.
    observed: It is lit.
    answers:
    - verdict: PASS
      observed: It is lit.
      time: "2026-12-25T17:15:40+00:00"
      tester: sample
      via: import
  actions: []
  cleanup: []
  collected: []
  captures: {}
