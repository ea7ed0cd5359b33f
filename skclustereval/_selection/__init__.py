"""From candidates through fits and scores to a winner; and the scorers."""
