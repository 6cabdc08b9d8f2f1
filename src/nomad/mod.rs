//! Nomad's records. They have Consul's framing and their own type numbers.

mod commands;
pub(crate) mod entry;
pub(crate) mod rules;
mod tables;
mod view;

use std::fmt;

use self::tables::Descriptor;
pub(crate) use self::{
    commands::command_name,
    view::{View, is_terminal_alloc},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Type(pub u8);

impl Type {
    pub const NODE: Self = Self(0);
    pub const JOB: Self = Self(1);
    pub const INDEX: Self = Self(2);
    pub const EVAL: Self = Self(3);
    pub const ALLOC: Self = Self(4);
    pub const TIME_TABLE: Self = Self(5);
    pub const PERIODIC_LAUNCH: Self = Self(6);
    pub const JOB_SUMMARY: Self = Self(7);
    pub const JOB_VERSION: Self = Self(9);
    pub const DEPLOYMENT: Self = Self(10);
    pub const TOKEN: Self = Self(12);
    pub const SCALING_POLICY: Self = Self(16);
    pub const SCALING_EVENTS: Self = Self(19);
    pub const SERVICE: Self = Self(21);
    pub const VARIABLE: Self = Self(22);
    pub const ROOT_KEY_META: Self = Self(24);
    pub const JOB_SUBMISSION: Self = Self(29);
    pub const ROOT_KEY: Self = Self(30);
    pub const NAMESPACE: Self = Self(64);

    pub fn descriptor(self) -> Option<&'static Descriptor> {
        tables::descriptor(self)
    }

    pub fn is_known(self) -> bool {
        self.descriptor().is_some()
    }

    /// The place of its table among those that a server writes.
    pub fn section(self) -> Option<usize> {
        tables::ORDER.iter().position(|&byte| byte == self.0)
    }

    pub fn in_order() -> impl Iterator<Item = Self> {
        tables::ORDER.into_iter().map(Self)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.descriptor() {
            Some(descriptor) => f.write_str(descriptor.name),
            None => write!(f, "Unknown({})", self.0),
        }
    }
}
