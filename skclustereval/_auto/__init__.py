"""AutoClusterer: its candidates, and the rule that chooses among them."""
