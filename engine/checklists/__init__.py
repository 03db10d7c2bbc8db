"""Manual checklists: scenarios that a tester performs, recorded like any other run."""
