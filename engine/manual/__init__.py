"""Manual checklists: scenarios that a tester walks, recorded as any other run is."""
