//! Removes what points at something that is gone: a lock, a binding rule, or a link to a policy or role.

use serde_json::{Value as Json, json};

use super::{
    Remover, api,
    keys::without_key,
    report::{Skip, StepOutcome, WhyFailed},
    transaction::{self, Unit},
};
use crate::{
    base::{error::Result, text::encoded},
    rewrite::plan::{Action, Removable},
};

impl<'a> Remover<'a> {
    /// A release writes the value too, so it is sent as it was read.
    fn release_lock(&mut self, action: &Action, key: &str) -> Result<StepOutcome> {
        let listing = self.read_keys(action, key, false)?;
        let Some(row) = listing.content.into_iter().find(|row| !row.session.is_empty()) else {
            return Ok(if listing.is_filtered {
                StepOutcome::Failed(WhyFailed::Unreadable)
            } else {
                StepOutcome::Gone
            });
        };
        if row.modify_index > self.index {
            return Ok(StepOutcome::Skipped(Skip::Changed));
        }
        let bodies = [
            json!({"Verb": "check-index", "Key": key, "Index": row.modify_index}),
            json!({
                "Verb": "unlock", "Key": key, "Session": row.session, "Value": row.value, "Flags": row.flags,
            }),
        ];
        let operations = bodies.map(|body| json!({"KV": self.api.scoped(body, action)})).into();
        Ok(match transaction::commit(&mut self.api, &[Unit { subject: (), operations }])?.pop() {
            Some((_, Some(why))) => StepOutcome::refused(without_key(&why)),
            _ => StepOutcome::Removed,
        })
    }

    /// Reads a record of the ACLs. The outcome is set instead if it is gone or has changed.
    fn read_unchanged(&self, path: &str) -> Result<Result<Json, StepOutcome>> {
        const WHAT: &str = "read a token, role or binding rule";
        let answer = self.api.call(WHAT, "GET", path, &[])?;
        if api::is_not_found(&answer) {
            self.api.check_token()?;
            return Ok(Err(StepOutcome::Gone));
        }
        let record: Json = self.api.parse(WHAT, &answer)?.content;
        let is_unchanged = record["ModifyIndex"].as_u64().is_some_and(|index| index <= self.index);
        Ok(if is_unchanged { Ok(record) } else { Err(StepOutcome::Skipped(Skip::Changed)) })
    }

    /// Its auth method may have been created again since, which makes the rule work.
    fn delete_rule(&mut self, action: &Action, id: &str) -> Result<StepOutcome> {
        let path = format!("/v1/acl/binding-rule/{}?{}", encoded(id), self.api.query(action));
        match self.read_unchanged(&path)? {
            Err(outcome) => Ok(outcome),
            Ok(rule) if self.has_auth_method(action, rule["AuthMethod"].as_str().unwrap_or_default())? => {
                Ok(StepOutcome::Skipped(Skip::MethodIsBack))
            }
            Ok(_) => self.write_directly("DELETE", &path, &[]),
        }
    }

    pub(super) fn has_auth_method(&self, action: &Action, name: &str) -> Result<bool> {
        let path = format!("/v1/acl/auth-method/{}?{}", encoded(name), self.api.query(action));
        Ok(!self.api.get::<Json>("read an auth method", &path)?.content.is_null())
    }

    /// Consul leaves dead links out of what it returns, so writing that back removes them.
    fn write_back(&mut self, action: &Action, kind: &str, id: &str) -> Result<StepOutcome> {
        let path = format!("/v1/acl/{kind}/{}?{}", encoded(id), self.api.query(action));
        match self.read_unchanged(&path)? {
            Ok(record) => self.write_directly("PUT", &path, record.to_string().as_bytes()),
            Err(outcome) => Ok(outcome),
        }
    }

    pub(super) fn remove_leftovers(&mut self, actions: &[&'a Action]) -> Result<()> {
        for &action in actions {
            let outcome = match &action.target {
                Removable::Lock { key } => self.release_lock(action, key)?,
                Removable::BindingRule { id } => self.delete_rule(action, id)?,
                Removable::TokenLinks { accessor } => self.write_back(action, "token", accessor)?,
                Removable::RoleLinks { id } => self.write_back(action, "role", id)?,
                _ => continue,
            };
            self.settle(action, outcome);
        }
        Ok(())
    }
}
