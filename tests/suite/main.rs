//! The command as users run it. Expected values come from real servers and from the samples' notes.

mod support;

mod advice;
mod apply;
mod backups;
mod bench;
mod campaign;
mod compat;
mod containers;
mod convert;
#[cfg(unix)]
mod current;
mod decode;
mod diff;
mod doctor;
mod explore;
mod export;
mod generate;
mod inspect;
mod inventories;
#[cfg(target_os = "linux")]
mod isolation;
#[cfg(all(unix, feature = "kubernetes"))]
mod kubernetes;
mod library;
mod limits;
mod log;
mod manual;
mod other_products;
mod prediction;
mod properties;
mod prune;
mod prune_by_age;
mod prune_on_server;
mod redact;
mod repair;
mod report;
#[cfg(target_os = "linux")]
mod rescue;
#[cfg(target_os = "linux")]
mod runbook;
#[cfg(unix)]
mod running;
mod salvage;
mod show;
mod stale;
mod undo;
mod verify;
mod writing;
