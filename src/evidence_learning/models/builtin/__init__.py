"""One file per model. The file's name is the model's, and its docstring gives the equations.

In all of them, x_t[i] is sample i of S on trial t, divided by the data's RMS, and y_t is the
correct side: 1 for right, 0 for left and 0.5 for a tie. `strength` is always the prior's, which
the inner folds choose. A strength of 0 turns the priors off, and leaves the bounds.
"""
