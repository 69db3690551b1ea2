"""Plain statements, where no linter asks for them."""

import ast

from tests.lab.sources import nodes


def test_no_conditional_expression_holds_another():
    def is_nested(node):
        return sum(isinstance(part, ast.IfExp) for part in ast.walk(node)) > 1

    assert [place for place, node in nodes(ast.IfExp) if is_nested(node)] == []


def test_nothing_is_multiplied_by_a_truth_value():
    def is_truth(node):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return node.func.id in ("bool", "any", "all")
        return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))

    assert [place for place, node in nodes(ast.BinOp) if isinstance(node.op, ast.Mult) and is_truth(node.right)] == []
