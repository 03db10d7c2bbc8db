"""`apply`, `state` and the State screen: the only parts of the console that know NemoClaw.

What they do is in `scenarios.nemoclaw.apply` and `scenarios.nemoclaw.state`.
"""
