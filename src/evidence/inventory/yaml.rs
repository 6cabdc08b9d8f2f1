//! Reads what `kubectl get -o yaml` prints, with one item in memory at a time.
//!
//! YAML's libraries read a whole document at once, which takes gigabytes for a large cluster. A list in
//! block style can be cut into its items by their indentation alone.

use serde::{Deserialize, de::DeserializeOwned};

use super::{
    draft::{InventoryDraft, MAX_ITEM, Refusal},
    item::{JsonItem, Metadata},
};
use crate::base::hint::Hint;

/// What a list has beside its items.
#[derive(Deserialize)]
struct YamlList {
    kind: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Default)]
pub(super) struct YamlDocument {
    /// The lines that belong to no item.
    list: String,
    /// The lines of the present item.
    item: String,
    is_in_items: bool,
    /// How far the dashes of the items are indented.
    dash_column: Option<usize>,
}

/// `kubectl` sorts the keys, so every document starts with this one.
pub(super) fn starts_yaml(line: &str) -> bool {
    line.starts_with("apiVersion:")
}

/// The library's own message may quote the text, and pods carry secrets in their environment.
fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Refusal> {
    serde_norway::from_str(text).map_err(|_| {
        Refusal::new("the YAML that ends here is broken or cut short", Hint::FetchWithoutWarnings)
    })
}

impl YamlDocument {
    fn end_item(&mut self, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        if self.item.trim().is_empty() {
            return Ok(());
        }
        for item in parse::<Vec<JsonItem>>(&std::mem::take(&mut self.item))? {
            item.add("items", draft)?;
        }
        Ok(())
    }

    pub fn take(&mut self, line: &str, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        let content = line.trim();
        if content.is_empty() || line.starts_with('#') || line.trim_end() == "---" {
            return Ok(());
        }
        let column = line.len() - line.trim_start().len();
        if self.is_in_items && content.starts_with('-') && *self.dash_column.get_or_insert(column) == column {
            self.end_item(draft)?;
        } else if column == 0 {
            self.end_item(draft)?;
            self.is_in_items = content == "items:";
        }
        let text =
            if self.is_in_items && self.dash_column.is_some() { &mut self.item } else { &mut self.list };
        text.extend([line, "\n"]);
        if text.len() as u64 > MAX_ITEM {
            return Err(Refusal::new("one item is over the limit of 64 MiB", Hint::GiveKnownJson));
        }
        Ok(())
    }

    pub fn finish(mut self, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        self.end_item(draft)?;
        let YamlList { kind, metadata } = parse(&self.list)?;
        if metadata.is_some_and(|metadata| metadata.has_more_pages()) {
            return Err(Refusal::one_page());
        }
        match kind.as_deref() {
            Some("List" | "PodList") => Ok(()),
            // `kubectl` prints the kind after the items.
            None => Err(Refusal::new("the YAML is cut short: it lacks its `kind`", Hint::FetchAgain)),
            Some(_) => Err(Refusal::new("it is YAML, but no list of pods", Hint::GiveKnownJson)),
        }
    }
}
