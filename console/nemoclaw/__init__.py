"""`apply`, `state` and the State page: the only parts of the console that know NemoClaw.

The command line and the app load them by name. Their rules are in `scenarios.nemoclaw`.
"""
