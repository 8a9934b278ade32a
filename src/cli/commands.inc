// The subcommands, in the order of the help. A line `SYMSHAPE_COMMAND(name)` stands for the
// function `Command name_command()`.
SYMSHAPE_COMMAND(prove)
SYMSHAPE_COMMAND(simplify)
SYMSHAPE_COMMAND(op)
SYMSHAPE_COMMAND(ops)
SYMSHAPE_COMMAND(transform)
SYMSHAPE_COMMAND(infer)
SYMSHAPE_COMMAND(graph)
SYMSHAPE_COMMAND(replay)
SYMSHAPE_COMMAND(check)
SYMSHAPE_COMMAND(compare)
SYMSHAPE_COMMAND(convert)
