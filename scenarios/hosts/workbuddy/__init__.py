"""WorkBuddy is a desktop application with no headless mode, so its cases are checklists."""
