scripts:
  test-shop.sh:
    scenario: town__staffed
    bucket: trade
    assertions:
      - legacy: Refund of $AMOUNT paid
        status: mapped
        id: shop.refund
      - legacy: Till ${TILL:-one} opens
        status: deferred
        reason: needs a till
        owner: clerks
        runner_requirement: a counter
      - legacy: "Till is stuck: $(cat why)"
        status: deferred
        reason: needs a till
        owner: clerks
        runner_requirement: a counter
      - legacy: Attic is dry
        status: deferred
        reason: needs a ladder
        owner: clerks
        runner_requirement: a ladder
      - legacy: Card is charged
        status: deferred
        layer: onboarding-flow
        gap_domain: payments
        reason: needs a bank
        owner: clerks
        secret_requirement: BANK_KEY
      - legacy: Card is declined
        status: deferred
        layer: onboarding-flow
        gap_domain: payments
        reason: needs a bank
        owner: clerks
        secret_requirement: BANK_KEY
      - legacy: Roof is thatched
        status: retired
        reason: it is tiled
        reviewer: clerks
        approved_at: "2026-05-01"
