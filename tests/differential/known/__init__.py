"""The differences that are meant, each as a narrow rule. docs/compatibility.md lists them for users."""

from known import numbers, operators, text, times
from known.awkward_rows import without_awkward_rows
from known.plans import of_query
from known.rule import of_row

__all__ = ["numbers", "of_query", "of_row", "operators", "text", "times", "without_awkward_rows"]
