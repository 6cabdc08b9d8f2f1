//! The few fields of a record that the commands for any product need.

use bstr::ByteSlice;
use jiff::Timestamp;

use super::Type;
use crate::format::{
    scan::batch::Record,
    wire::{
        WireResult,
        cursor::{Cursor, TextMap, Token},
    },
};

/// The fields that matter of any type. Those that a type lacks are empty.
#[derive(Default)]
pub(crate) struct View<'a> {
    pub namespace: &'a [u8],
    pub id: &'a [u8],
    /// That of the job which it is, or belongs to.
    pub job: &'a [u8],
    pub alloc: &'a [u8],
    pub node: &'a [u8],
    pub service: &'a [u8],
    pub status: &'a [u8],
    desired_status: &'a [u8],
    client_status: &'a [u8],
    pub modified: Option<Timestamp>,
    /// Of a node's agent.
    pub version: &'a [u8],
    /// The encoded values of its identifying fields.
    identity: [&'a [u8]; 2],
}

pub(super) fn is_terminal_evaluation(status: &[u8]) -> bool {
    matches!(status, b"complete" | b"failed" | b"canceled")
}

pub(super) fn is_evaluation_status(status: &[u8]) -> bool {
    is_terminal_evaluation(status) || matches!(status, b"pending" | b"blocked")
}

/// An allocation that is `unknown` is on a client that may come back.
pub(super) fn is_terminal_alloc(desired: &[u8], client: &[u8]) -> bool {
    let is_any = |status: &[u8], known: &[&str]| {
        known.iter().any(|known| status.eq_ignore_ascii_case(known.as_bytes()))
    };
    is_any(desired, &["stop", "evict"]) || is_any(client, &["complete", "failed", "lost"])
}

/// The one test of whether an allocation is dead. One that is told to stop runs until its client says so.
pub(crate) fn alloc_may_run(desired: &[u8], client: &[u8]) -> bool {
    !is_terminal_alloc(desired, client) || client.eq_ignore_ascii_case(b"running")
}

impl<'a> View<'a> {
    pub fn read(record: Record<'a>) -> WireResult<Self> {
        let kind = Type(record.type_byte());
        let mut view = Self::default();
        let Some(descriptor) = kind.descriptor().filter(|_| kind != Type::TIME_TABLE) else {
            return Ok(view);
        };
        Cursor::new(record.body()).fields(|cursor, key| {
            // Nested values are most of a record, and this passes them fastest.
            let value = cursor.jump()?;
            let text = || Cursor::new(value).text().unwrap_or_default();
            match key {
                b"AllocID" => view.alloc = text(),
                b"Attributes" if kind == Type::NODE => {
                    view.version = TextMap(value).get("nomad.version").unwrap_or_default()
                }
                b"ClientStatus" => view.client_status = text(),
                b"DesiredStatus" => view.desired_status = text(),
                b"ID" => view.id = text(),
                b"JobID" => view.job = text(),
                b"ModifyTime" => {
                    view.modified = Cursor::new(value)
                        .uint()
                        .ok()
                        .filter(|&nanos| nanos > 0)
                        .and_then(|nanos| Timestamp::from_nanosecond(nanos.into()).ok())
                }
                b"Namespace" => view.namespace = text(),
                b"NodeID" => view.node = text(),
                b"ServiceName" => view.service = text(),
                b"Status" => view.status = text(),
                _ => {}
            }
            for (field, slot) in descriptor.identity.iter().zip(&mut view.identity) {
                if field.as_bytes() == key {
                    *slot = value;
                }
            }
            Ok(())
        })?;
        if matches!(kind, Type::JOB | Type::JOB_VERSION | Type::PERIODIC_LAUNCH) {
            view.job = view.id;
        }
        Ok(view)
    }

    /// Ties a decoded line to one record of one snapshot. It leaves the content out, because a digest of
    /// a short secret gives the secret away.
    pub fn stamp(&self, record: Record<'_>) -> String {
        let mut digest = crc64fast::Digest::new();
        for number in [record.ordinal(), record.offset(), record.size(), record.type_byte().into()] {
            digest.write(&number.to_be_bytes());
        }
        digest.write(&self.name());
        format!("{:016x}", digest.sum64())
    }

    /// Of an allocation or an evaluation.
    pub fn is_terminal(&self) -> bool {
        is_terminal_alloc(self.desired_status, self.client_status) || is_terminal_evaluation(self.status)
    }

    /// For an allocation.
    pub fn may_run(&self) -> bool {
        alloc_may_run(self.desired_status, self.client_status)
    }

    /// `namespace/job`, with dispatched and periodic children folded into their parent.
    pub fn parent_job(&self) -> Option<Vec<u8>> {
        let end = ["/dispatch-", "/periodic-"]
            .into_iter()
            .filter_map(|mark| self.job.find(mark))
            .min()
            .unwrap_or(self.job.len());
        (!self.job.is_empty()).then(|| {
            [if self.namespace.is_empty() { b"default" } else { self.namespace }, b"/", &self.job[..end]]
                .concat()
        })
    }

    /// Its namespace and identifying fields, joined by slashes.
    pub fn name(&self) -> Vec<u8> {
        let mut parts = Vec::new();
        if !self.namespace.is_empty() {
            parts.push(self.namespace.to_vec());
        }
        for encoded in self.identity {
            match Cursor::new(encoded).token() {
                Ok(Token::Raw(text)) => parts.push(text.to_vec()),
                Ok(Token::Uint(version)) => parts.push(format!("v{version}").into()),
                _ => {}
            }
        }
        bstr::join("/", parts)
    }
}
