//! Tests of what only the layer door does.
