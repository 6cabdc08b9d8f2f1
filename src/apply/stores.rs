//! Removes sessions, keys and tokens.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{
    Run,
    api::{self, encoded},
    catalog::scoped,
    report::Outcome,
    transaction,
};
use crate::{
    consul::present::masked_key,
    edit::plan::{Action, Removable},
    error::{Error, Result},
    text::Safe,
};

const CHANGED: &str = "it has changed since the snapshot";

/// A session, a key or a token.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Row {
    #[serde(rename = "ID")]
    id: String,
    name: String,
    key: String,
    session: String,
    modify_index: u64,
}

impl Run<'_> {
    /// For the calls that have no compare-and-set.
    fn remove(&mut self, method: &str, path: &str) -> Result<Outcome> {
        if self.report.dry_run {
            return Ok(Outcome::Removed);
        }
        self.api.pace(1);
        let answer = self.api.call("remove a session or token", method, path, &[])?;
        Ok(if answer.status == 200 { Outcome::Removed } else { Outcome::Failed(api::refusal(&answer)) })
    }

    fn keys(&mut self, action: &Action, path: &str, is_prefix: bool) -> Result<()> {
        let url = format!(
            "/v1/kv/{}?consistent{}{}",
            encoded(path),
            if is_prefix { "&recurse" } else { "" },
            api::scope(action)
        );
        let rows: Vec<Row> =
            self.api.get(&format!("read {}", action.target.describe()), &url)?.unwrap_or_default();
        // A server tidies paths, so it may answer for another key than the one that was asked for.
        let rows: Vec<Row> = rows
            .into_iter()
            .filter(|row| if is_prefix { row.key.starts_with(path) } else { row.key == path })
            .collect();
        if rows.is_empty() {
            self.report.add(&action.target, Outcome::Gone);
        }
        let mut units = Vec::new();
        for row in rows {
            let target = Removable::Key {
                key: Safe(&masked_key(row.key.as_bytes(), row.session.as_bytes())).to_string(),
            };
            match () {
                () if row.modify_index > self.index => self.report.add(&target, Outcome::Skipped(CHANGED.into())),
                () if row.key.contains(char::REPLACEMENT_CHARACTER) => self.report.add(&target, Outcome::Failed("its name is not UTF-8, which the API can't express".into())),
                () if self.report.dry_run => self.report.add(&target, Outcome::Removed),
                () => units.push((target, vec![json!({"KV": scoped(json!({"Verb": "delete-cas", "Key": row.key, "Index": row.modify_index}), action)})])),
            }
        }
        transaction::commit(&mut self.api, &units, |_, target, refusal| {
            // The server's reason quotes the key, which may hold a session's ID.
            self.report.add(
                target,
                refusal.map_or(Outcome::Removed, |why| {
                    Outcome::refused(why.rsplit('"').next().unwrap_or(why).trim_start_matches([',', ' ']))
                }),
            );
            Ok(())
        })
    }

    fn token(&mut self, action: &Action, accessor: &str) -> Result<Outcome> {
        if action.owner.as_ref().is_some_and(|owner| self.in_use.contains(owner)) {
            return Ok(Outcome::Skipped("its pod's instance stays".into()));
        }
        let path = format!("/v1/acl/token/{}?consistent{}", encoded(accessor), api::scope(action));
        let answer = self.api.call("read a token", "GET", &path, &[])?;
        match serde_json::from_slice::<Row>(&answer.body).ok().filter(|_| answer.status == 200) {
            Some(token) if token.modify_index > self.index => Ok(Outcome::Skipped(CHANGED.into())),
            Some(_) => self.remove("DELETE", &path),
            // Consul says the same of a token that is gone and of a caller's token that it doesn't know.
            // The check of the cluster has shown that it knows ours.
            None if answer.status == 404 || answer.text().contains("ACL not found") => Ok(Outcome::Gone),
            None => Err(Error::invalid(format!("cannot read token {accessor}: {}", api::refusal(&answer)))
                .hint(api::RIGHTS)),
        }
    }

    pub(super) fn all_keys(&mut self, actions: &[Action]) -> Result<()> {
        for action in actions {
            match &action.target {
                Removable::Key { key } => self.keys(action, key, false)?,
                Removable::KeysUnder { prefix } => self.keys(action, prefix, true)?,
                _ => continue,
            }
            (self.progress)(1);
        }
        Ok(())
    }

    pub(super) fn sessions_and_tokens(&mut self, actions: &[Action]) -> Result<()> {
        let mut sessions = BTreeMap::<String, BTreeMap<(u64, String), String>>::new();
        for action in actions {
            let outcome = match &action.target {
                Removable::Session { node, name, index } => {
                    let path = format!("/v1/session/node/{}?consistent{}", encoded(node), api::scope(action));
                    if !sessions.contains_key(&path) {
                        let rows: Vec<Row> =
                            self.api.get(&format!("read the sessions of {node}"), &path)?.unwrap_or_default();
                        sessions.insert(
                            path.clone(),
                            rows.into_iter().map(|row| ((row.modify_index, row.name), row.id)).collect(),
                        );
                    }
                    match sessions.get(&path).and_then(|of_node| of_node.get(&(*index, name.clone()))) {
                        Some(id) => self.remove(
                            "PUT",
                            &format!("/v1/session/destroy/{}?consistent{}", encoded(id), api::scope(action)),
                        )?,
                        None => Outcome::Gone,
                    }
                }
                Removable::Token { accessor } => self.token(action, accessor)?,
                _ => continue,
            };
            self.report.add(&action.target, outcome);
            (self.progress)(1);
        }
        Ok(())
    }
}
