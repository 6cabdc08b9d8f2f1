//! The command as users run it. Expected values come from real servers and from the samples' notes.

mod support;

mod apply;
mod bench;
mod campaign;
mod compat;
mod containers;
mod convert;
mod decode;
mod doctor;
mod generate;
mod inspect;
mod inventories;
mod manual;
mod prediction;
mod prune;
mod prune_by_age;
mod prune_on_server;
mod repair;
mod salvage;
mod stale;
mod verify;
mod writing;
