"""A small compiler for a part of Python. It walks syntax trees with the frontend's variables."""

import ast
import builtins
import inspect
import textwrap
from functools import cache

from symshape._adapter import built_ins, evaluation, rebuilding
from symshape._adapter.host import Adapter
from symshape._adapter.kinds import Kind, kind
from symshape._core import _Source, _Variants

OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}


class Raised(Exception):
    pass


class Tracer(Adapter):
    def inline(self, function, positional, named):
        tree = parsed(function.example().__code__)
        names = [each.arg for each in tree.args.args]
        scope = Scope(function, dict(zip(names, positional, strict=False), **named))
        return scope.run(tree.body) or function.trace.sourceless(None)

    def tensor_method(self, tensor, name, positional, named):
        op = f"aten.{name.strip('_')}.{'Tensor' if positional else 'default'}"
        return tensor.trace.call(op, [tensor, *positional], named)


@cache
def parsed(code):
    return ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]


class Scope:
    def __init__(self, function, variables):
        self.function, self.variables = function, variables
        self.trace, self.make = function.trace, function.trace.sourceless

    def run(self, statements):
        """Gives what is returned, if anything is."""
        for statement in statements:
            if (result := self.step(statement)) is not None:
                return result
        return None

    def step(self, statement):
        match statement:
            case ast.Return(value):
                return self.value(value)
            case ast.If(test, body, otherwise):
                return self.run(body if self.value(test).truth() else otherwise)
            case ast.Try(body, [handler]):
                try:
                    return self.run(body)
                except Raised as raised:
                    if not self.trace.is_instance(*raised.args, self.value(handler.type)).truth():
                        raise
                    return self.run(handler.body)
            case ast.Raise(exception):
                raise Raised(self.value(exception))
            case ast.For(ast.Name(name), iterable, body):
                for self.variables[name] in self.value(iterable).items():  # noqa: B020
                    self.run(body)
            case ast.Assign([ast.Name(name)], value):
                self.variables[name] = self.value(value)
            case ast.Assign([ast.Attribute(owner, name)], value):
                self.value(owner).set_attribute(name, self.value(value))
            case ast.Assign([ast.Subscript(owner, key)], value):
                self.value(owner).set_item(self.value(key), self.value(value))
            case ast.Delete([ast.Attribute(owner, name)]):
                self.value(owner).delete_attribute(name)
            case ast.Delete([ast.Subscript(owner, key)]):
                self.value(owner).delete_item(self.value(key))
            case ast.Expr(value):
                self.value(value)
            case _:
                assert isinstance(statement, ast.Pass), ast.dump(statement)
        return None

    def value(self, expression):
        match expression:
            case ast.Constant(value):
                return self.make(value)
            case ast.Name(name):
                return self.variables.get(name) or self.outer(name)
            case ast.Attribute(owner, name):
                return self.value(owner).attribute(name)
            case ast.Subscript(owner, key):
                return self.value(owner).item(self.value(key))
            case ast.Tuple(items):
                return self.trace.tuple([self.value(item) for item in items])
            case ast.List(items):
                return self.trace.list([self.value(item) for item in items])
            case ast.Call(ast.Name("next"), [iterator]):
                return self.value(iterator).next()
            case ast.Compare(item, [ast.In()], [container]):
                return self.make(self.value(container).contains(self.value(item)))
            case ast.Compare(left, [ast.Gt()], [right]):
                return self.trace.compute("gt", [self.value(left), self.value(right)])
            case ast.BinOp(left, operator, right):
                left, right, name = self.value(left), self.value(right), OPERATORS[type(operator)]
                if left.kind() in (Kind.integer, Kind.floating):
                    return self.trace.compute(name, [left, right])
                return left.call_method(f"__{name}__", [right], {})
            case ast.Call(ast.Name("super"), []):
                return self.trace.super(self.outer("__class__"), self.variables["self"])
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(name)]):
                return self.make(self.value(owner).has_attribute(name))
            case ast.Call(ast.Name("comptime"), [callback, *given]):
                callback = self.trace.comptime(self.value(callback).example())
                return callback.call([self.value(each) for each in given], {})
            case ast.Call(callee, given, keywords):
                slots = built_ins.null(self.trace), self.value(callee)
                named = {each.arg: self.value(each.value) for each in keywords}
                return built_ins.call_slots(*slots, [self.value(each) for each in given], named)
        raise AssertionError(ast.dump(expression))

    def outer(self, name):
        real = self.function.example()
        if name in real.__code__.co_freevars:
            index = self.make(real.__code__.co_freevars.index(name))
            return self.function.attribute("__closure__").item(index).attribute("cell_contents")
        if name not in real.__globals__:
            return self.make(getattr(builtins, name))
        return self.trace.wrap(_Source.global_(name))


def comptime(callback, *values):
    """Does nothing when it is run. The tracer calls `callback` with the variables."""


class Compiler:
    """Calls `function` through its variants. All that it inlines must be of the same module."""

    def __init__(self, function, **options):
        self.function, self.variants = function, _Variants.make(Tracer(**options))
        self.compiled, self.shape_guards, self.graph_arguments = [], [], []

    def __call__(self, *values, grad=True):
        names = self.function.__code__.co_varnames[: len(values)]
        frame = {"<f>": self.function, **dict(zip(names, values, strict=True))}
        call = frame, self.function.__globals__, grad, False, None, 0
        number, inputs = self.variants.find(call) or self.compile(call, names)
        compiled = self.compiled[number]
        if any(kind(each) == Kind.symbolic_number for each in values):
            evaluation.guard_outer_trace(self.shape_guards[number], *call[:2])
        self.graph_arguments = evaluation.graph_arguments(compiled, inputs)
        outputs = evaluation.evaluate(compiled, self.graph_arguments)
        return rebuilding.conclude(compiled, inputs, outputs, self.function.__globals__)

    def compile(self, call, names):
        trace = self.variants.trace(call)
        function, *arguments = (trace.wrap(_Source.local(each)) for each in ("<f>", *names))
        compiled = trace.finish(function.call(arguments, {}))
        self.shape_guards.append(trace.env.source_guards())
        trace.install(len(self.compiled), compiled.inputs())
        self.compiled.append(compiled)
        found = self.variants.find(call)
        assert found, self.variants.explain_miss(call)
        return found

    def totals(self, calls):
        """The running total of compilations."""
        return [(self(*call), len(self.compiled))[1] for call in calls]

    def targets(self):
        nodes = self.compiled[-1].graph.nodes
        return [node.target.split(".")[:2][-1] for node in nodes]

    def sources(self):
        return [str(each.source) for each in self.compiled[-1].arguments]
