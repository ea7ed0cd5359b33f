"""Numbers in sentences."""


def percent(share: float) -> str:
    """A whole percentage, with more digits where that would falsely say "none" or "all"."""
    share, digits = round(float(share), 9), 0
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"
