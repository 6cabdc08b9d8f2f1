//! Removes keys.

use serde_json::json;

use super::{
    Remover,
    api::Fetched,
    report::{Skip, StepOutcome, WhyFailed},
    rights::Resource,
    transaction,
    transaction::{KeyRow, Unit},
};
use crate::{
    base::{
        error::Result,
        text::{Safe, encoded},
    },
    rewrite::plan::{Action, Removable},
    schema::secrets::masked_key,
};

impl KeyRow {
    /// The action as it would be for this key alone, fit to be shown.
    fn own_action(&self, action: &Action) -> Action {
        let key = Safe(&masked_key(self.key.as_bytes(), self.session.as_bytes())).to_string();
        Action { target: Removable::Key { key }, ..action.clone() }
    }
}

/// The server's reason quotes the key, which may hold a session's ID.
pub(super) fn without_key(why: &str) -> &str {
    if why.starts_with("Permission denied") {
        return "Permission denied";
    }
    why.rsplit('"').next().unwrap_or(why).trim_start_matches([',', ' '])
}

impl<'a> Remover<'a> {
    pub(super) fn read_keys(
        &mut self,
        action: &Action,
        path: &str,
        is_prefix: bool,
    ) -> Result<Fetched<Vec<KeyRow>>> {
        let recurse = if is_prefix { "&recurse" } else { "" };
        let url = format!("/v1/kv/{}?{}{recurse}", encoded(path), self.api.query(action));
        let what = format!("read {}", action.describe());
        let answer = self.api.call(&what, "GET", &url, &[])?;
        if answer.status == 403 && answer.text().contains("Permission denied") {
            return Ok(Fetched { content: Vec::new(), is_filtered: true });
        }
        let mut listing = self.api.parse::<Vec<KeyRow>>(&what, &answer)?;
        // A server tidies paths, and one without namespaces ignores them, so it may answer for another key.
        listing.content.retain(|row| {
            let has_name = if is_prefix { row.key.starts_with(path) } else { row.key == path };
            has_name && row.scope.is(&action.partition, &action.namespace)
        });
        if !self.rights.may_read(&self.api, Resource::KeysUnder { prefix: path }, action)? {
            listing.is_filtered = true;
        }
        Ok(listing)
    }

    fn remove_keys_at(&mut self, action: &Action, path: &str) -> Result<()> {
        let listing = self.read_keys(action, path, matches!(action.target, Removable::KeysUnder { .. }))?;
        if listing.is_filtered {
            self.report.add(action, StepOutcome::Failed(WhyFailed::Unreadable));
        } else if listing.content.is_empty() {
            self.report.add(action, StepOutcome::Gone);
        }
        let mut units = Vec::new();
        for row in listing.content {
            let own = row.own_action(action);
            if row.modify_index > self.index {
                self.report.add(&own, StepOutcome::Skipped(Skip::Changed));
            } else if row.key.contains(char::REPLACEMENT_CHARACTER) {
                self.report.add(&own, StepOutcome::Failed(WhyFailed::NotUtf8));
            } else {
                let body = json!({"Verb": "delete-cas", "Key": row.key, "Index": row.modify_index});
                units.push(Unit {
                    subject: own,
                    operations: vec![json!({"KV": self.api.scoped(body, action)})],
                });
            }
        }
        for batch in transaction::batches(&units, self.api.rate) {
            for (own, refusal) in transaction::commit(&mut self.api, batch)? {
                match refusal {
                    None => self.report.add(own, StepOutcome::Removed),
                    Some(why) => self.report.add(own, StepOutcome::refused(without_key(&why))),
                }
            }
        }
        Ok(())
    }

    pub(super) fn remove_keys(&mut self, actions: &[&'a Action]) -> Result<()> {
        for action in actions {
            if let Removable::Key { key: path } | Removable::KeysUnder { prefix: path } = &action.target {
                match self.remove_keys_at(action, path) {
                    Ok(()) => (self.progress)(1),
                    Err(error) => self.fail_for_name(error, &[action])?,
                }
            }
        }
        Ok(())
    }
}
