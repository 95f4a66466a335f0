"""Between the passes: chooses the task, and how each column is read."""
