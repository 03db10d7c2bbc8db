"""The console's widgets. They draw only their visible lines, and never read text as markup."""
