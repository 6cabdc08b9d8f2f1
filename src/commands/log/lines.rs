//! Log entries as lines for other programs.

use jiff::Timestamp;
use serde::Serialize;

use super::{callers::Caller, trail::Step};
use crate::{
    format::archive::meta::Server,
    product::{log_request::PresentedRequest, touch::Touch},
};

#[derive(Serialize)]
pub(crate) struct LogLine<'a> {
    index: u64,
    term: u64,
    r#type: &'a str,
    time: Option<Timestamp>,
    bytes: u64,
    /// The indexes of the chunks that were joined for it.
    #[serde(skip_serializing_if = "<[u64]>::is_empty")]
    chunks: &'a [u64],
    /// The entry was found in room that the store had freed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    recovered: bool,
    caller: &'a Caller,
    attempt: bool,
    touches: &'a [Touch],
    data: Option<Data<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data<'a> {
    Request(PresentedRequest<'a>),
    #[serde(rename_all = "PascalCase")]
    Membership {
        servers: Vec<Server>,
    },
}

impl<'a> LogLine<'a> {
    pub fn new(step: &'a Step<'_>) -> Self {
        let (write, entry) = (step.write, &step.write.entry);
        let data = match step.product.zip(step.request.as_ref()) {
            Some((product, request)) => {
                let request = request.without_callers(&|text| step.callers.holds_secret(text), step.arena);
                Some(Data::Request(product.present(&request, step.arena)))
            }
            None => entry.membership().map(|servers| Data::Membership { servers }),
        };
        Self {
            index: entry.index,
            term: entry.term,
            r#type: &step.type_name,
            time: entry.time,
            bytes: write.bytes,
            chunks: &write.chunks,
            recovered: entry.is_recovered,
            caller: step.caller,
            attempt: step.is_attempt,
            touches: &step.touches,
            data,
        }
    }
}
