//! A record of Nomad's, in the terms that all products share.
use std::{borrow::Cow, hash::BuildHasher};

use bstr::ByteSlice;
use bumpalo::Bump;
use foldhash::quality::RandomState;

use super::{Type, entry::Entry, tables::RECORD_NAMES};
use crate::{
    base::{
        finding::Finding,
        names::{Scope, unless_default},
        text::Text,
    },
    format::{
        archive::digests::crc64,
        scan::batch::Record,
        wire::{
            WireResult,
            cursor::Cursor,
            encode::{Encode, Nil, set_field},
            value::Value,
        },
    },
    product::{
        cluster_marks::ClusterMarks,
        redaction::{RecordRedactor, TextRole, credentials::Credentials},
        traits::{View, undecodable},
    },
    schema::{
        field_check::Checker,
        present::{Disclosure, Presented, texts::Spared},
        shape::Shape,
    },
};

/// A field that no descriptor has may be a secret, and a label is one only if its name sounds so.
const SPARED: Spared<'static> = Spared { is_public: |_| true, kept: &[], is_newer: true };

/// Empties what a server would try to open, and fail on, if it were only overwritten.
fn without_packed_values(entry: &Entry<'_>, body: &[u8]) -> Option<Vec<u8>> {
    let fields = &entry.fields;
    let emptied = |path: &[&str]| set_field(body, path, &Nil.encoded()).ok();
    match entry.kind {
        Type::JOB | Type::JOB_VERSION if !fields.is_nil("Payload") => emptied(&["Payload"]),
        Type::ALLOC if !fields.inner("Job").is_nil("Payload") => emptied(&["Job", "Payload"]),
        // With no active key, a leader makes a new one.
        Type::ROOT_KEY => set_field(&emptied(&["WrappedKeys"])?, &["State"], &"inactive".encoded()).ok(),
        _ => Some(body.into()),
    }
}

impl<'a> View<'a> for Entry<'a> {
    fn record(&self) -> Record<'a> {
        self.record
    }

    fn flaw_finding(&self) -> Option<Finding> {
        self.flaw.as_ref().map(|flaw| undecodable(self.record, flaw.error))
    }

    fn fits(&self, checker: &mut Checker<'a>) -> bool {
        self.kind
            .descriptor()
            .is_some_and(|descriptor| checker.check(&descriptor.shape, self.record.body()).is_ok())
    }

    fn content<'s>(&'s self, disclosure: Disclosure, arena: &'s Bump) -> WireResult<Presented<'s>> {
        self.flaw.as_ref().map_or(Ok(()), |flaw| Err(flaw.error))?;
        let value = Value::read(&mut Cursor::new(self.record.body()), arena)?;
        let shape = self.kind.descriptor().map_or(Shape::Free, |descriptor| descriptor.shape);
        Ok(Presented::new(value, shape, disclosure, &RECORD_NAMES))
    }

    fn label(&self) -> (Cow<'static, str>, Text) {
        (self.kind.to_string().into(), Text(self.name()))
    }

    fn identity(&self, hasher: &RandomState) -> Option<u64> {
        self.kind.is_known().then(|| hasher.hash_one((self.kind, self.name())))
    }

    fn stamp(&self, _: u64) -> Option<String> {
        let (record, mut digest) = (self.record, crc64());
        for number in [record.ordinal(), record.offset(), record.size(), record.type_byte().into()] {
            digest.update(&number.to_be_bytes());
        }
        digest.update(&self.name());
        Some(format!("{:016x}", digest.finalize()))
    }

    fn scope(&self) -> Scope<'a> {
        Scope { namespace: unless_default(self.namespace()), ..Scope::default() }
    }

    fn any_node(&self, test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        test(self.fields.text(if self.kind == Type::NODE { "ID" } else { "NodeID" }))
    }

    fn any_service(&self, test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        test(self.fields.text("ServiceName"))
    }

    fn path(&self) -> Option<&'a [u8]> {
        Some(self.job()).filter(|job| !job.is_empty())
    }

    fn parent_job(&self) -> Option<Vec<u8>> {
        let job = self.path()?;
        let end = ["/dispatch-", "/periodic-"].into_iter().filter_map(|mark| job.find(mark)).min();
        Some([self.namespace(), b"/", &job[..end.unwrap_or(job.len())]].concat())
    }

    fn status(&self) -> &'a [u8] {
        self.fields.text("Status")
    }

    fn is_index_row(&self) -> bool {
        self.kind == Type::INDEX
    }

    fn is_token(&self) -> bool {
        self.kind == Type::TOKEN
    }

    fn add_marks(&self, marks: &mut ClusterMarks) {
        match self.kind {
            Type::NODE => marks.add_node(self.fields.text("ID")),
            Type::CLUSTER => marks.set_cluster_id(self.fields.text("ClusterID")),
            _ => {}
        }
    }

    fn add_credentials(&self, credentials: &mut Credentials) {
        credentials.add(self.fields.text("SecretID"));
    }

    fn redact(&self, redactor: &mut RecordRedactor<'_>, arena: &Bump) -> Option<()> {
        self.content(Disclosure::Everything, arena).ok()?.texts(SPARED, &mut |text, is_secret| {
            redactor.overwrite(text, if is_secret { TextRole::Secret } else { TextRole::Public });
        });
        let body = without_packed_values(self, redactor.copy.get(1..)?)?;
        redactor.copy.splice(1.., body);
        Some(())
    }
}
