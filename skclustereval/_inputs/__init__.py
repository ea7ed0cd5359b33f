"""Tables, labels and weights, each read and checked once."""
