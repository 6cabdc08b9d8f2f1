//! The command as users run it. Expected values come from real servers and from the samples' notes.

mod support;

mod compat;
mod containers;
mod decode;
mod inspect;
mod manual;
mod prune;
mod prune_by_age;
mod prune_on_server;
mod verify;
mod writing;
