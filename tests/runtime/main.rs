//! Tests of contexts, queues, events and memory of the runtime.
