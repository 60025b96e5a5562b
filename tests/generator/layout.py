"""Statements as a small tree, and the different ways in which people lay them out."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Nest:
    """A header such as `if (x)` or a function's signature, and what stands under it."""

    header: str
    body: "list[Statement]"
    closer: str = ""  # after the brace: the ";" of a struct or a lambda


Statement = str | Nest
BARRIER = "__syncthreads();"


def under(condition: str, body: list[Statement]) -> list[Statement]:
    return [Nest(f"if ({condition})", body)] if condition else body


def one_line(statements: list[Statement]) -> str:
    return " ".join(
        s if isinstance(s, str) else f"{s.header} {{ {one_line(s.body)} }}{s.closer}"
        for s in statements
    )


@dataclass(frozen=True)
class Layout:
    indent: str
    braces: str  # "always", "own line", "when needed" or "same line"
    flat: bool  # a whole function on one line
    remark: str  # after each barrier

    @staticmethod
    def draw(rng: random.Random) -> "Layout":
        return Layout(
            rng.choice(["    ", "    ", "  ", "\t"]),
            rng.choice(["always", "own line", "when needed", "when needed", "same line"]),
            rng.random() < 0.05,
            rng.choice(["", "", "", " // wait for the others", " /* } é; */"]),
        )

    def render(self, statements: list[Statement]) -> str:
        if self.flat:
            return "".join(one_line([statement]) + "\n" for statement in statements)
        return "".join(line + "\n" for line in self.lines(statements))

    def lines(self, statements: list[Statement]) -> list[str]:
        lines = []
        for statement, following in zip(statements, [*statements[1:], ""]):
            if isinstance(statement, Nest):
                before_else = isinstance(following, Nest) and following.header == "else"
                lines += self.nest(statement, before_else)
            else:
                lines.append(statement + self.remark * (statement == BARRIER))
        return lines

    def nest(self, nest: Nest, before_else: bool) -> list[str]:
        body = [self.indent + line for line in self.lines(nest.body)]
        may_omit = len(nest.body) == 1 and nest.header.startswith(("if ", "else", "for ", "while "))
        if may_omit and self.braces == "same line" and isinstance(nest.body[0], str):
            return [f"{nest.header} {nest.body[0]}"]
        # Without braces, a later else would go to the inner if.
        if may_omit and self.braces == "when needed" and not (before_else and body[1:]):
            return [nest.header, *body]
        opening = [nest.header, "{"] if self.braces == "own line" else [nest.header + " {"]
        return [*opening, *body, "}" + nest.closer]
