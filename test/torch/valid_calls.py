"""Valid calls of any operator on plain tensors, for tests that go on to vary them."""

import calls
import nn_calls
import quantisation_calls  # noqa: F401
import torch
from eager import Draw, flatten, overload
from replay import random_inputs, resolve_call


class Example:
    """A drawn call whose tensors are the `inputs` of a record. `owners` names their parameters."""

    def __init__(self, call):
        self.op = overload(call["op"])
        self.inputs, self.owners = [], []
        names = [parameter.name for parameter in self.op._schema.arguments]
        self.step = {
            "op": call["op"],
            "args": [self.lift(*pair) for pair in zip(names, call["args"], strict=False)],
            "kwargs": {name: self.lift(name, value) for name, value in call["kwargs"].items()},
        }
        self.tensors = [x.contiguous().clone() for x in random_inputs({"inputs": self.inputs}, {})]
        args, kwargs = resolve_call(self.step, self.tensors, {})
        self.results = flatten(self.op(*args, **kwargs))

    def lift(self, name, argument):
        if isinstance(argument, list):
            return [self.lift(name, item) for item in argument]
        if isinstance(argument, dict) and "tensor" in argument:
            self.inputs.append(argument)
            self.owners.append(name)
            return {"ref": len(self.inputs) - 1}
        return argument

    def step_on(self, refs):
        """The call, with `refs[n]` in place of input `n`."""

        def moved(part):
            if isinstance(part, list):
                return [moved(item) for item in part]
            if isinstance(part, dict) and "ref" in part:
                return {"ref": refs[part["ref"]]}
            return {k: moved(v) for k, v in part.items()} if isinstance(part, dict) else part

        return moved(self.step)


def examples(name, count, dtypes=("float32",)):
    """Up to `count` calls that eager runs, none with an empty tensor."""
    found = []
    # Some of those that take no tensor print, or make a file.
    if not any("Tensor" in str(parameter.type) for parameter in overload(name)._schema.arguments):
        return found
    for n in range(30 * count):
        draw = Draw(f"{name} {n}")
        draw.dtype = lambda n=n: dtypes[n % len(dtypes)]
        drawer = nn_calls if nn_calls.maker_of(name) else calls
        try:
            example = Example(drawer.draw_call(draw, name))
        except KeyError:  # A type of parameter that is not drawn.
            break
        except (RuntimeError, IndexError, ValueError, TypeError, AssertionError):
            continue
        if example.tensors and all(x.numel() > 0 for x in example.tensors):
            found.append(example)
        if len(found) == count:
            break
    return found


def is_inexact(value):
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())
