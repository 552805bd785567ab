"""Asking a question of `init` in the terminal."""

from evidence_learning.command.config_text import numbered
from evidence_learning.command.proposal.draft import Question


def ask(question: Question) -> int | None:
    """The place of the user's answer. An empty line leaves the choice open in the config."""
    print("", question.text, *numbered(question), sep="\n")
    answers = [str(number) for number in range(1, len(question.candidates) + 1)]
    while True:
        try:
            answer = input(f"Type {' or '.join(answers)}, or just Enter to decide in the config: ")
        except EOFError:
            return None
        if answer.strip() in ["", *answers]:
            return int(answer) - 1 if answer.strip() else None
