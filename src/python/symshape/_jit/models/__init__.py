"""Python that the tracer inlines in place of functions that are written in C.

Nothing here runs, but for what `fold` is given. A module may import other modules and the functions
of this package, but no other Python function: what a model reads from its globals is not guarded.
"""
