"""The experiments: a file for each thing that an output must not depend on."""
