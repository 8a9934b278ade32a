"""Branches on a symbolic size, runs an operator, and prints the guards that this leaves."""

import symshape

env = symshape.ShapeEnv()
rows = env.symbol("rows", min=2, hint=48)

if env.guard(rows % 16 == 0):  # True at the hint, and recorded.
    print(env.known(rows % 2 == 0))  # True, and records nothing.

x = env.tensor([rows, 6])
print(env.call("aten.view", x, [-1, 4]))  # float32[3 * rows // 2, 4]
print([guard.text for guard in env.guards()])  # ['rows % 16 == 0']
