"""Two built-in data sets, which need no download."""

from itertools import product

import pandas as pd

# (died, survived) in first, second and third class and the crew.
_TITANIC_COUNTS = {
    ("child", "male"): [(0, 5), (0, 11), (35, 13), (0, 0)],
    ("child", "female"): [(0, 1), (0, 13), (17, 14), (0, 0)],
    ("adult", "male"): [(118, 57), (154, 14), (387, 75), (670, 192)],
    ("adult", "female"): [(4, 140), (13, 80), (89, 76), (3, 20)],
}
_SQUARES = [
    f"{r}_{c}" for r, c in product(["top", "middle", "bottom"], ["left", "middle", "right"])
]
_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def load_titanic() -> tuple[pd.DataFrame, pd.Series]:
    """The 2,201 people aboard the Titanic, in a fixed shuffled order.

    The counts are those of the British Board of Trade, as published by R. Dawson (1995),
    "The 'unusual episode' data revisited", Journal of Statistics Education 3(3).

    Returns
    -------
    X : DataFrame
        ``class``, ``age`` and ``sex``.
    y : Series
        ``survived``: "no" or "yes".
    """
    people = [
        (deck, age, sex, outcome)
        for (age, sex), decks in _TITANIC_COUNTS.items()
        for deck, counts in zip(["1st", "2nd", "3rd", "crew"], decks, strict=True)
        for outcome, count in zip(["no", "yes"], counts, strict=True)
        for _ in range(count)
    ]
    return _shuffled(people, ["class", "age", "sex", "survived"])


def load_tictactoe() -> tuple[pd.DataFrame, pd.Series]:
    """The 958 boards on which a game of tic-tac-toe can end, in a fixed shuffled order.

    The task is D. Aha's (1991); x moves first.

    Returns
    -------
    X : DataFrame
        The nine squares: "x", "o", or "b" for blank.
    y : Series
        ``x_wins``: "no" or "yes".
    """
    boards = [(*board, "yes" if _has_won(board, "x") else "no") for board in _final_boards()]
    return _shuffled(boards, [*_SQUARES, "x_wins"])


def _final_boards() -> list[str]:
    playing, finished = {"b" * 9}, set()
    for player in "xoxoxoxox":
        moved = {b[:i] + player + b[i + 1 :] for b in playing for i in range(9) if b[i] == "b"}
        finished |= {board for board in moved if _has_won(board, player)}
        playing = moved - finished
    return sorted(finished | playing)


def _has_won(board: str, player: str) -> bool:
    return any(all(board[square] == player for square in line) for line in _LINES)


def _shuffled(rows: list, names: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs and target, mixed so that unshuffled folds are fair."""
    table = pd.DataFrame(rows, columns=names).sample(frac=1, random_state=0, ignore_index=True)
    return table[names[:-1]], table[names[-1]]
