//! Log entries as lines for other programs.

use bumpalo::Bump;
use jiff::Timestamp;
use serde::Serialize;

use super::command;
use crate::{
    archive::meta::Server,
    product::{request, schemaless::Schemaless},
    raftlog::chunks::Write,
    scan::framing::Product,
    secrets::Secrets,
    text::Safe,
    vault,
};

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    index: u64,
    term: u64,
    pub r#type: String,
    time: Option<Timestamp>,
    bytes: u64,
    /// The indexes of the chunks that were joined for it.
    #[serde(skip_serializing_if = "<[u64]>::is_empty")]
    chunks: &'a [u64],
    /// It was found in room that the store had freed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    recovered: bool,
    data: Option<Data<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data<'a> {
    Request(Schemaless<'a>),
    #[serde(rename_all = "PascalCase")]
    Membership {
        servers: Vec<Server>,
    },
    #[serde(rename_all = "PascalCase")]
    Vault {
        operations: Vec<(&'static str, Safe<'a>)>,
    },
}

impl<'a> Line<'a> {
    pub fn new(write: &'a Write<'_>, product: Product, secrets: Secrets, arena: &'a Bump) -> Self {
        let entry = &write.entry;
        let data = match (command::type_byte(&write.entry), product) {
            (None, _) => entry.membership().map(|servers| Data::Membership { servers }),
            (Some(_), Product::Vault) => Some(Data::Vault {
                operations: vault::operations(&entry.data).map(|(kind, key)| (kind, Safe(key))).collect(),
            }),
            (Some(type_byte), _) => {
                let request = command::request(entry, arena);
                Some(Data::Request(request::present(request, product, type_byte, secrets, arena)))
            }
        };
        Self {
            index: entry.index,
            term: entry.term,
            r#type: command::name(write, product),
            time: entry.time,
            bytes: write.bytes,
            chunks: &write.chunks,
            recovered: entry.is_recovered,
            data,
        }
    }
}
