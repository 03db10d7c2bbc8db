"""An instance's durable state: capturing it, comparing captures, and holding it to a manifest."""
