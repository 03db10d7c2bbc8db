"""`openshell` commands that change a gateway: each has `FLAGS` and `main(gateway, flags)`."""
