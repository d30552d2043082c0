//! Headless GL contexts and a safe OpenCL client.
