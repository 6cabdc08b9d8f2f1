//! The first lines of a report about a state that is not its server's latest.

use serde::Serialize;

use super::page::{Page, Report, Tone};
use crate::{
    base::text::Text,
    format::archive::earlier_state::{Behind, EarlierState},
};

pub(crate) fn describe(earlier: &EarlierState) -> String {
    let (named, index, why) = (earlier.named.display(), earlier.index, &earlier.why);
    format!("This shows {named} at an earlier index, {index}, and not its latest state: {why}.")
}

#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct AboutEarlier<'a, R> {
    #[serde(skip)]
    pub earlier: &'a [EarlierState],
    pub report: &'a R,
}

#[derive(Serialize)]
struct EarlierJson<'a> {
    input: Text,
    index: u64,
    #[serde(flatten)]
    why: &'a Behind,
}

#[derive(Serialize)]
struct ReportJson<'a, J> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier_states: Vec<EarlierJson<'a>>,
    #[serde(flatten)]
    report: J,
}

impl<R: Report> Report for AboutEarlier<'_, R> {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for earlier in self.earlier {
            page.say(Tone::Warning, describe(earlier));
        }
        page.0.extend(self.report.page().0);
        page
    }

    fn json(&self) -> impl Serialize {
        let mut earlier_states = Vec::new();
        for EarlierState { named, index, why, .. } in self.earlier {
            earlier_states.push(EarlierJson { input: named.as_path().into(), index: *index, why });
        }
        ReportJson { earlier_states, report: self.report.json() }
    }
}
