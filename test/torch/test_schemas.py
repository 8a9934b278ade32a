"""Every built-in overload exists in PyTorch with the same schema."""

import torch
from eager import overload, symshape


def signature(schema):
    """All but the names of results, which no caller can observe."""

    def part(argument):
        alias = argument.alias_info
        return str(argument.real_type), alias and (alias.is_write, sorted(alias.before_set))

    parameters = [
        (a.name, a.N, a.kwarg_only, a.has_default_value(), a.default_value, part(a))
        for a in schema.arguments
    ]
    return parameters, [part(result) for result in schema.returns]


def test_each_schema_is_that_of_pytorch():
    operators = symshape("ops", "--json")
    assert operators
    faults = []
    for op in operators:
        ours = torch._C.parse_schema("aten::" + op["schema"])
        try:
            theirs = overload(op["name"])._schema
        except AttributeError:
            faults.append(f"{op['name']} does not exist")
            continue
        if signature(ours) != signature(theirs):
            faults.append(f"{ours} should be {theirs}")
    assert not faults, "\n".join(faults)


def test_each_operator_that_draws_random_numbers_says_so():
    faults = [
        op["name"]
        for op in symshape("ops", "--json")
        if op["random"] and torch.Tag.nondeterministic_seeded not in overload(op["name"]).tags
    ]
    assert not faults
