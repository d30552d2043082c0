//! What the black-box suites have in common.
