//! Links to policies and roles. Consul gives each of those a new ID when it is created again.

use serde_json::{Value as Json, json};

use super::{
    Halt, Restorer,
    lookup::{own_path, text},
    report::{MissingLink, RestoreOutcome, describe},
};
use crate::commands::undo::{
    kind::UndoKind,
    plan::{Object, PlannedLinks, Restoration},
    report::Conflict,
};

/// What has become of a policy or a role.
#[derive(Clone)]
pub(super) enum LinkedTo {
    Id(String),
    /// A dry run has not created it.
    ToBeCreated,
    /// The policy or role was not in the plan, and the cluster lacks it.
    Missing,
    /// The policy or role was in the plan, and has failed or has met a conflict.
    NotBack,
}

fn describe_link(kind: UndoKind, link: &Json) -> String {
    format!("{} {}", kind.noun(), link["Name"].as_str().unwrap_or(text(link, "ID")))
}

impl Restorer<'_> {
    pub(super) fn learn_target(&mut self, object: &Object, target: LinkedTo) {
        if object.kind.link_field().is_some() {
            self.targets.insert(object.id.clone(), target);
        }
    }

    /// An overwritten one that a later write has changed is there, as its owners want it.
    pub(super) fn learn_if_not_back(&mut self, object: &Object, outcome: &Result<RestoreOutcome, Halt>) {
        match outcome {
            Ok(RestoreOutcome::PutBack | RestoreOutcome::AlreadyBack) => {}
            Ok(RestoreOutcome::Conflict(_)) if object.replaces.is_some() => {}
            _ => self.learn_target(object, LinkedTo::NotBack),
        }
    }

    /// A link of this token or role to something that was to come back, and has not. Without it, the
    /// holder could do what that denied.
    pub(super) fn link_not_back(&self, body: &Json) -> Option<String> {
        for kind in [UndoKind::Policy, UndoKind::Role] {
            for link in body[kind.link_field()?].as_array().into_iter().flatten() {
                if matches!(self.targets.get(text(link, "ID")), Some(LinkedTo::NotBack)) {
                    return Some(describe_link(kind, link));
                }
            }
        }
        None
    }

    /// The ID that a link must have now. `None` if there is nothing to link to.
    fn present_id(&mut self, kind: UndoKind, old_id: &str, query: &str) -> Result<Option<String>, Halt> {
        if !self.targets.contains_key(old_id) {
            let live = self.find(kind, old_id, &Json::Null, query)?;
            self.targets.insert(old_id.into(), live.map_or(LinkedTo::Missing, |live| LinkedTo::Id(live.id)));
        }
        Ok(match &self.targets[old_id] {
            LinkedTo::Id(id) => Some(id.clone()),
            LinkedTo::ToBeCreated => Some(old_id.into()),
            LinkedTo::Missing | LinkedTo::NotBack => None,
        })
    }

    /// Gives the links of a token or a role their present IDs. Consul refuses a link to nothing, so such
    /// links are taken out, and their names are returned.
    pub(super) fn renew_links(
        &mut self,
        holder: UndoKind,
        body: &mut Json,
        query: &str,
    ) -> Result<Vec<String>, Halt> {
        let mut missing = Vec::new();
        if !matches!(holder, UndoKind::Token | UndoKind::Role) {
            return Ok(missing);
        }
        for kind in [UndoKind::Policy, UndoKind::Role] {
            let Some(links) = kind.link_field().and_then(|field| body.get_mut(field)?.as_array_mut()) else {
                continue;
            };
            for link in std::mem::take(links) {
                match self.present_id(kind, text(&link, "ID"), query)? {
                    Some(id) => links.push(json!({"ID": id})),
                    None => missing.push(describe_link(kind, &link)),
                }
            }
        }
        Ok(missing)
    }

    /// Adds the links to the holder as it is now, so that whatever else has changed in it stays.
    pub(super) fn relink(
        &mut self,
        restoration: &Restoration,
        links: &PlannedLinks,
    ) -> Result<RestoreOutcome, Halt> {
        let query = self.query(restoration);
        let path = format!("{}?{query}", own_path(links.kind, &links.id, &Json::Null));
        let Some(Json::Object(mut holder)) = self.read(&path)? else {
            return Ok(RestoreOutcome::Conflict(Conflict::Deleted));
        };
        let mut is_changed = false;
        for link in &links.links {
            let (Some(field), Some(id)) =
                (link.kind.link_field(), self.present_id(link.kind, &link.id, &query)?)
            else {
                let target = format!("{} {}", link.kind.noun(), link.id);
                self.report.changes.missing_links.push(MissingLink { holder: describe(restoration), target });
                continue;
            };
            let mut held = holder.get(field).and_then(Json::as_array).cloned().unwrap_or_default();
            if !held.iter().any(|held| text(held, "ID") == id) {
                held.push(json!({"ID": id}));
                holder.insert(field.into(), held.into());
                is_changed = true;
            }
        }
        if !is_changed {
            return Ok(RestoreOutcome::AlreadyBack);
        }
        self.write("PUT", &path, Json::Object(holder).to_string().as_bytes())?;
        Ok(RestoreOutcome::PutBack)
    }
}
