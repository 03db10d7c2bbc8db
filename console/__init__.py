"""The front ends of seatrial. They show plans and results, and decide no verdict.

Imports run one way: `pytest_plugin`, `nemoclaw`, `cli`, `tui`, `output`, `views`.
`nemoclaw` is an add-on, whose commands and page are loaded by name.
"""
