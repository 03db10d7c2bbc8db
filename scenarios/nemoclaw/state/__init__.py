"""An instance's durable state: capturing it, comparing captures, and checking a manifest."""
