//! The `zeglass` command, the package and the examples, used as their users would.
//!
//! Each topic has a module for each rig that it needs, and `runs` picks those by name. No test
//! changes this machine's `/etc`: each has a root of its own.

mod demo;
mod doctor;
mod examples;
mod fixtures;
mod install;
mod libreoffice;
mod output;
mod register;
mod run;
mod selftest;
