schema_version: 1
run_id: "20261225-171449-abc6"
verdict: FAIL
status: finished
tiers:
- live
target: local
faults: []
seatrial: "0.1.0"
started: "2026-12-25T17:14:49+00:00"
seconds: 0.195
scenarios:
- id: sample__mixed
  verdict: FAIL
  tier: live
  target: local
  build:
    version: "1.0"
  failure_layer: post-onboard-suite
  notes: []
  seconds: 0.175
  counts:
    FAIL: 1
    BLOCKED: 1
    NOT_EXECUTED: 0
    PASS: 1
  rerun: seatrial run sample__mixed --target local --pack sample_pack.py
  failed_before: []
  checks:
  - id: sample.passes
    kind: check
    layer: post-onboard-suite
    suite: suite.mixed
    verdict: PASS
    cause: null
    message: ""
    evidence:
    - sample__mixed/evidence/02-sample.passes.log
    seconds: 0.011
  - id: sample.fails
    kind: check
    layer: post-onboard-suite
    suite: suite.mixed
    verdict: FAIL
    cause: product
    message: "the count: not as expected"
    evidence:
    - sample__mixed/evidence/03-sample.fails.log
    seconds: 0.005
    expected: "2"
    observed: "1"
  - id: sample.blocks
    kind: check
    layer: post-onboard-suite
    suite: suite.mixed
    verdict: BLOCKED
    cause: null
    message: It is dark.
    evidence:
    - sample__mixed/evidence/04-sample.blocks.log
    seconds: 0.0
    reason: it-is-dark
    remedy: Wait.
  actions:
  - id: sample.sets-up
    kind: action
    layer: base-environment
    suite: null
    verdict: PASS
    cause: null
    message: ""
    evidence: []
    seconds: 0.014
  cleanup:
  - id: cleanup.leftovers
    kind: cleanup
    layer: cleanup
    suite: null
    verdict: PASS
    cause: null
    message: ""
    evidence:
    - sample__mixed/evidence/05-cleanup.leftovers.log
    seconds: 0.084
    label: "stop the run's processes and remove its scratch folder"
    retries:
    - schemaVersion: 1
      operation: filesystem-cleanup
      owner: host-filesystem
      idempotence: idempotent
      maxAttempts: 4
      outcome: passed-first-attempt
      attempts:
      - attempt: 1
        outcome: passed
        retryScheduled: false
  - id: cleanup.command
    kind: cleanup
    layer: cleanup
    suite: null
    verdict: PASS
    cause: null
    message: ""
    evidence:
    - sample__mixed/evidence/06-cleanup.command.log
    seconds: 0.019
    label: remove the thing
  collected: []
  captures: {}
