"""Files written atomically, tables that users write, and SQLite."""
