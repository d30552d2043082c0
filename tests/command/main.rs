//! Tests of the `zeglass` command and the examples.
