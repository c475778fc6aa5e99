"""Running trials: one, and a batch of them."""
