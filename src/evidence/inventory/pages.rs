//! Reads the answers of Kubernetes' API: a list of pods page by page, and one pod by itself.

use serde::Deserialize;

use super::{
    Covers, Inventory,
    draft::{InventoryDraft, Refusal},
    item::{JsonItem, Metadata},
    read::refuse,
};
use crate::{
    base::{error::Result, hint::Hint, text::Text},
    evidence::owner::InventoryKind,
};

#[derive(Deserialize)]
struct PodPage {
    kind: String,
    metadata: Metadata,
    items: Vec<JsonItem>,
}

/// A list of all pods of a cluster, while its pages come in.
pub(crate) struct PodPages {
    name: Text,
    draft: InventoryDraft<'static>,
}

/// A pod as the API shows it after the list was made.
pub(crate) struct PodNow {
    pub uid: String,
    pub has_ended: bool,
}

impl PodNow {
    pub fn read(answer: &[u8]) -> Option<Self> {
        serde_json::from_slice::<JsonItem>(answer).ok()?.as_pod_now()
    }
}

impl PodPages {
    pub fn new(name: Text) -> Self {
        Self { name, draft: InventoryDraft::new(Some(InventoryKind::Pods), None) }
    }

    fn take(&mut self, page: &[u8]) -> Result<Option<String>, Refusal> {
        // serde_json's own message may quote the text, and pods carry secrets in their environment.
        let page = serde_json::from_slice::<PodPage>(page).ok().filter(|page| page.kind == "PodList");
        let Some(PodPage { metadata, items, .. }) = page else {
            return Err(Refusal::new("an answer is cut short, or is no list of pods", Hint::RunAgain));
        };
        for item in &items {
            item.add("items", &mut self.draft)?;
        }
        match metadata.next_page() {
            None if metadata.has_more_pages() => Err(Refusal::one_page()),
            token => Ok(token.map(Into::into)),
        }
    }

    /// Returns the token that asks for the next page, if there is one.
    pub fn add(&mut self, page: &[u8]) -> Result<Option<String>> {
        self.take(page).map_err(|refusal| refuse(&self.name, None, refusal))
    }

    pub fn finish(self) -> Result<Inventory> {
        let inventory = self.draft.finish().map_err(|refusal| refuse(&self.name, None, refusal))?;
        Ok(Inventory { name: self.name, covers: Covers::Cluster, is_fetched: true, ..inventory })
    }
}
